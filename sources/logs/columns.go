package logs

import (
	"bytes"
	"errors"
	"math/bits"
)

// A dialect is how a table is written. Only where cells may be quoted does a quote mean anything, and then only at a cell's start.
type dialect struct {
	delimiter byte
	quoted    bool
}

var (
	errOpenQuote      = errors.New("a quoted cell is not closed")
	errAfterQuote     = errors.New("text follows a cell's closing quote; a quote inside a cell is written twice")
	errTooFewColumns  = errors.New("it has too few columns")
	errTooManyColumns = errors.New("it has more columns than the header; a cell that holds the delimiter needs quotes")
)

// A columnSplitter reads CSV and TSV.
type columnSplitter struct {
	dialect
	// columns has the column of each wanted field, and needed is one past the highest.
	columns []int
	needed  int
	// header is the header's text, or nil. A row may not be wider than width, unless that is 0.
	header []byte
	width  int

	ends     []int
	cells    [][]byte
	unquoted []byte
}

func (c *columnSplitter) split(text []byte, values [][]byte) (int, error) {
	line, size := firstLine(text)
	if len(line) == len(c.header) && string(line) == string(c.header) {
		return size, errNoTerm // Files that were joined repeat their header.
	}
	if c.splitPlain(line, values) {
		return size, nil
	}
	size, err := c.readRow(text, max(c.needed, c.width))
	if err != nil {
		return size, err
	}
	if len(c.cells) < c.needed {
		return size, errTooFewColumns
	}
	for i, column := range c.columns {
		values[i] = c.cells[column]
	}
	return size, nil
}

// splitPlain is the quick way for a line with no quote and a right number of cells. It reports false for any other.
func (c *columnSplitter) splitPlain(line []byte, values [][]byte) bool {
	const block = 64
	// ends[i+1] is where cell i ends.
	ends, found := c.ends, 1
	delimiters := uint64(c.delimiter) * eachByte
	for at := 0; at < len(line) && (found < len(ends) || c.quoted || c.width > 0); at += block {
		text := (*[block]byte)(line[at : at+block])
		var places, quotes uint64
		for i := 0; i < block; i += 16 {
			first, second := wordAt(text[i:], 0), wordAt(text[i:], 8)
			places = places>>16 | packMarks(markZeros(first^delimiters))<<48 | packMarks(markZeros(second^delimiters))<<56
			quotes |= ((first^'"'*eachByte)-eachByte)&^first | ((second^'"'*eachByte)-eachByte)&^second
		}
		if c.quoted && quotes&highBits != 0 {
			return false
		}
		if left := len(line) - at; left < block {
			places &= 1<<uint(left) - 1
		}
		for ; places != 0; places, found = places&(places-1), found+1 {
			if found < len(ends) {
				ends[found] = at + bits.TrailingZeros64(places)
			}
		}
	}
	if found < c.needed || c.width > 0 && found > c.width {
		return false
	}
	if found == c.needed {
		ends[found] = len(line)
	}
	for i, column := range c.columns {
		values[i] = line[ends[column]+1 : ends[column+1]]
	}
	return true
}

// fresh returns a copy for one worker.
func (c columnSplitter) fresh() splitter {
	c.ends = make([]int, c.needed+1)
	c.ends[0] = -1
	return &c
}

// readRow sets c.cells to the first cells of the first record in text, up to limit.
func (c *columnSplitter) readRow(text []byte, limit int) (size int, err error) {
	cells := c.cells[:0]
	c.unquoted = c.unquoted[:0]
	line, size := firstLine(text)
	for at, more := 0, true; more; {
		var cell []byte
		isQuoted := false
		if c.quoted && (text[at] == '"' || text[at] == ' ') {
			if open := c.skipSpaces(text, at); text[open] == '"' {
				if cell, at = c.quotedCell(text, open); at < 0 {
					c.cells = cells
					return len(text), errOpenQuote
				}
				if isQuoted = true; at >= size {
					rest, restSize := firstLine(text[at:])
					line, size = text[:at+len(rest)], at+restSize
				}
			}
		}
		plain := line[at:]
		end := bytes.IndexByte(plain, c.delimiter)
		if more = end >= 0; more {
			plain, at = plain[:end], at+end+1
		}
		if !isQuoted {
			cell = plain
		} else if len(plain) > 0 && !isBlank(plain) {
			err = errAfterQuote
		}
		switch {
		case len(cells) < limit:
			cells = append(cells, cell)
			more = more && (c.quoted || c.width > 0 || len(cells) < limit)
		case c.width > 0 && err == nil && !isBlank(cell):
			err = errTooManyColumns
		}
	}
	c.cells = cells
	return size, err
}

func (d dialect) skipSpaces(text []byte, at int) int {
	for text[at] == ' ' && d.delimiter != ' ' {
		at++
	}
	return at
}

// quotedCell returns the cell whose quote opens at text[open], and the index past its closing quote, or -1.
func (c *columnSplitter) quotedCell(text []byte, open int) (cell []byte, end int) {
	end, doubled := closeQuote(text, open)
	if end < 0 {
		return nil, end
	}
	cell = text[open+1 : end-1]
	if !doubled && bytes.IndexByte(cell, '\r') < 0 {
		return cell, end
	}
	start := len(c.unquoted)
	for i := 0; i < len(cell); i++ {
		if cell[i] == '"' || cell[i] == '\r' && i+1 < len(cell) && cell[i+1] == '\n' {
			i++
		}
		c.unquoted = append(c.unquoted, cell[i])
	}
	return c.unquoted[start:], end
}

func closeQuote(text []byte, open int) (end int, doubled bool) {
	for end = open + 1; ; end, doubled = end+1, true {
		quote := bytes.IndexByte(text[end:], '"')
		if quote < 0 {
			return -1, doubled
		}
		if end += quote + 1; end == len(text) || text[end] != '"' {
			return end, doubled
		}
	}
}

// lastRecordEnd is lastLineEnd for quoted cells. text begins with a record.
func (d dialect) lastRecordEnd(text []byte) int {
	// A lone quote that cannot open a cell either closes one or is plain text. Either way
	// what follows is outside quotes, which saves walking the text from its beginning.
	const tail = 4 << 10
	for i := len(text) - 2*tail; i > 0 && i < len(text)-tail; i++ {
		quote := bytes.IndexByte(text[i:len(text)-tail], '"')
		if quote < 0 {
			break
		}
		if i += quote; text[i-1] != '"' && text[i+1] != '"' && !d.startsCell(text, i) {
			if end := d.lastRecordEndFrom(text, i+1); end > 0 {
				return end
			}
			break
		}
	}
	return d.lastRecordEndFrom(text, 0)
}

func (d dialect) lastRecordEndFrom(text []byte, outside int) (end int) {
	for outside >= 0 {
		between, _, found := bytes.Cut(text[outside:], []byte{'"'})
		if lineEnd := lastLineEnd(between); lineEnd > 0 {
			end = outside + lineEnd
		}
		if !found {
			break
		}
		if quote := outside + len(between); d.startsCell(text, quote) {
			outside, _ = closeQuote(text, quote)
		} else {
			outside = quote + 1
		}
	}
	return end
}

func (d dialect) startsCell(text []byte, at int) bool {
	for at > 0 && text[at-1] == ' ' && d.delimiter != ' ' {
		at--
	}
	return at == 0 || text[at-1] == d.delimiter || text[at-1] == '\n'
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
