package logs

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"preheat/internal/config"
	"preheat/pipeline"
)

// A table is the top of a CSV or TSV file, read in one dialect.
type table struct {
	dialect
	rows []row
	// width is the most common number of cells, which so many agreeing rows have.
	width, agreeing int
}

type row struct {
	cells []string
	// text is the row as written, and end where it ends in the file.
	text []byte
	end  int
}

func (r row) filled() (cells int) {
	for _, cell := range r.cells {
		if strings.TrimSpace(cell) != "" {
			cells++
		}
	}
	return cells
}

// w3cHeader begins the line that names the columns of a W3C extended log, such as CloudFront's, with spaces between them.
const w3cHeader = "#Fields:"

// sampleTable leaves out blank rows.
func sampleTable(text []byte, d dialect) table {
	t := table{dialect: d}
	reader := columnSplitter{dialect: d}
	widths := map[int]int{}
	for at := 0; at < len(text) && len(t.rows) < sampleRows; {
		size, _ := reader.readRow(text[at:], headBytes)
		r := row{text: bytes.TrimRight(text[at:at+size], "\r\n"), end: at + size, cells: make([]string, len(reader.cells))}
		for i, cell := range reader.cells {
			r.cells[i] = string(cell)
		}
		if names, found := bytes.CutPrefix(r.text, []byte(w3cHeader)); found {
			r.cells = strings.Fields(string(names))
		}
		if at += size; r.filled() == 0 {
			continue
		}
		t.rows = append(t.rows, r)
		if widths[len(r.cells)]++; widths[len(r.cells)] >= t.agreeing {
			t.width, t.agreeing = len(r.cells), widths[len(r.cells)]
		}
	}
	return t
}

func (t table) fillsTwoColumns() bool {
	return slices.ContainsFunc(t.rows, func(r row) bool { return r.filled() > 1 })
}

// evidence is how many rows speak for the table's delimiter.
func (t table) evidence() int {
	if t.width < 2 {
		return 0
	}
	return t.agreeing
}

// candidateTables reads text in each dialect that the settings allow, the likeliest first.
func (s *scan) candidateTables(format config.Format, text []byte) (tables []table) {
	delimiters := []byte(",;\t|")
	if s.settings.Delimiter != 0 {
		delimiters = []byte{byte(s.settings.Delimiter)}
	} else if format == config.FormatTSV {
		delimiters = []byte{'\t'}
	}
	quoted := format == config.FormatCSV || quotesEveryCell(text)
	for i, delimiter := range delimiters {
		if i == 0 || bytes.IndexByte(text, delimiter) >= 0 {
			tables = append(tables, sampleTable(text, dialect{delimiter: delimiter, quoted: quoted}))
		}
	}
	slices.SortStableFunc(tables, func(a, b table) int { return cmp.Compare(b.evidence(), a.evidence()) })
	return tables
}

func (s *scan) columnLayout(format config.Format, head []byte) (*layout, error) {
	l, err := s.newLayout(fieldDefaults{term: pipeline.DefaultPart})
	if err != nil {
		return nil, err
	}
	tables := s.candidateTables(format, wholeLines(head))
	found := columnSplitter{dialect: tables[0].dialect, columns: make([]int, len(l.fields))}
	var header *row
	var named []string
	for i, field := range l.fields {
		if found.columns[i], err = strconv.Atoi(field); err != nil {
			named = append(named, field)
		} else if found.columns[i]--; found.columns[i] < 0 || found.columns[i] >= headBytes {
			return nil, pipeline.Usagef("there is no column %s; columns count from 1", field)
		}
	}
	switch {
	case len(tables[0].rows) == 0:
	case len(named) > 0:
		if found.dialect, header, err = s.headerWithNames(tables, named); err != nil {
			return nil, err
		}
	case len(tables) > 1 && tables[0].evidence() > 0 && tables[0].evidence() == tables[1].evidence() && tables[0].width == tables[1].width:
		return nil, pipeline.Usagef("either %q or %q could separate its columns; set logs.delimiter (--delimiter)", tables[0].delimiter, tables[1].delimiter)
	case s.settings.Header == nil || *s.settings.Header:
		header = tables[0].headerByLooks(s.settings.Header != nil)
	}
	if header != nil {
		for i, field := range l.fields {
			if found.columns[i], err = findColumn(field, header.cells); err != nil {
				return nil, err
			}
		}
		found.width, l.preamble = len(header.cells), min(header.end, len(head))
		if header.filled() > 1 { // A lone name further down is more likely a term than a second header.
			found.header = header.text
		}
	}
	found.needed = slices.Max(found.columns) + 1
	found.undoubles = !found.quoted && !hasTypedQuotes(head)
	l.newSplitter = found.fresh
	if found.quoted {
		l.lastEnd, l.multiline = found.lastRecordEnd, true
	}
	return l, nil
}

// headerWithNames finds the first row that has every name. A title of one cell is no header for wider rows.
func (s *scan) headerWithNames(tables []table, names []string) (dialect, *row, error) {
	if s.settings.Header != nil && !*s.settings.Header {
		return dialect{}, nil, pipeline.Usagef("logs.header (--header) is false, so the column %q cannot be found by name; give its number, counting from 1", names[0])
	}
	for _, t := range tables {
		var lone *row
		for i, r := range t.rows {
			if slices.ContainsFunc(names, func(name string) bool { index, _ := findColumn(name, r.cells); return index == absent }) {
				continue
			}
			if r.filled() > 1 || t.width == 1 {
				return t.dialect, &t.rows[i], nil
			}
			lone = cmp.Or(lone, &t.rows[i])
		}
		if lone != nil && len(lone.cells) >= t.width {
			return t.dialect, lone, nil
		}
	}
	likely := tables[0].headerByLooks(true)
	if len(s.settings.Term) == 0 {
		return dialect{}, nil, pipeline.Usagef("say which column holds the term with logs.term (--term): a name, or a number from 1 to %d; the first row is: %s",
			len(likely.cells), excerpt(likely.text))
	}
	missing := slices.IndexFunc(names, func(name string) bool { index, _ := findColumn(name, likely.cells); return index == absent })
	_, err := findColumn(names[max(missing, 0)], likely.cells)
	return dialect{}, nil, cmp.Or(err, pipeline.Usagef("its rows are wider than the header %q; set logs.delimiter (--delimiter)", excerpt(likely.text)))
}

// headerByLooks returns the first row below any title. Unless there is known to be a header, that row
// must hold no number, and have a word over a column in which nearly every later row has a number or a time.
func (t table) headerByLooks(known bool) *row {
	first := max(slices.IndexFunc(t.rows, func(r row) bool { return r.filled() >= min(t.width, 2) && len(r.cells) >= t.width }), 0)
	header, below := &t.rows[first], t.rows[first+1:]
	if known || bytes.HasPrefix(header.text, []byte(w3cHeader)) {
		return header
	}
	beginsWithDigit := func(cell string) bool { cell = strings.TrimSpace(cell); return cell != "" && isDigit(cell[0]) }
	if len(below) == 0 || slices.ContainsFunc(header.cells, beginsWithDigit) {
		return nil
	}
	for column, name := range header.cells {
		numbers := 0
		for _, r := range below {
			if column < len(r.cells) && beginsWithDigit(r.cells[column]) {
				numbers++
			}
		}
		if strings.ContainsFunc(name, unicode.IsLetter) && numbers*10 >= len(below)*9 {
			return header
		}
	}
	return nil
}
