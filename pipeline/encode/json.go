package encode

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"preheat/pipeline"
)

// jsonNotation writes compact JSON, with columns in query order and only the escapes that JSON requires.
type jsonNotation struct {
	columns []pipeline.Column
	// labels holds what precedes each column's value, the comma included.
	labels [][]byte
}

func newJSON(columns []pipeline.Column) *jsonNotation {
	notation := &jsonNotation{columns: columns}
	for i, column := range columns {
		var label []byte
		if i > 0 {
			label = append(label, ',')
		}
		label, _ = appendJSONString(label, []byte(column.Name))
		notation.labels = append(notation.labels, append(label, ':'))
	}
	return notation
}

func (j *jsonNotation) appendRows(dst []byte, rows []pipeline.Row) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, row := range rows {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = j.appendRow(dst, row); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

func (j *jsonNotation) appendRow(dst []byte, row pipeline.Row) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, cell := range row {
		if dst, err = j.appendCell(append(dst, j.labels[i]...), i, cell); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func (j *jsonNotation) appendCell(dst []byte, column int, cell []byte) ([]byte, error) {
	if cell == nil {
		return append(dst, "null"...), nil
	}
	switch j.columns[column].Kind {
	case pipeline.Integer, pipeline.Float:
		return append(dst, cell...), nil
	case pipeline.Decimal:
		// ZEROFILL pads with zeros, which a JSON number may not begin with.
		for len(cell) > 1 && cell[0] == '0' && cell[1] != '.' {
			cell = cell[1:]
		}
		return append(dst, cell...), nil
	case pipeline.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), cell), '"'), nil
	case pipeline.JSON:
		compact := bytes.NewBuffer(dst)
		if json.Compact(compact, cell) != nil || !utf8.Valid(cell) {
			return nil, malformed(j.columns[column], "valid JSON")
		}
		return compact.Bytes(), nil
	}
	dst, valid := appendJSONString(dst, cell)
	if !valid {
		return nil, malformed(j.columns[column], "UTF-8")
	}
	return dst, nil
}

func malformed(column pipeline.Column, expected string) error {
	return fmt.Errorf("column %q does not hold %s", column.Name, expected)
}

// jsonEscapes is empty for the bytes that stand for themselves in a string.
var jsonEscapes = func() (escapes [256]string) {
	for c := range 0x20 {
		escapes[c] = fmt.Sprintf(`\u%04x`, c)
	}
	for c, letter := range map[byte]string{'"': `"`, '\\': `\`, '\b': "b", '\f': "f", '\n': "n", '\r': "r", '\t': "t"} {
		escapes[c] = `\` + letter
	}
	return escapes
}()

// appendJSONString also reports whether text is UTF-8, without which the result is not JSON.
func appendJSONString(dst, text []byte) (_ []byte, valid bool) {
	dst = append(dst, '"')
	plainFrom, bitsSeen := 0, byte(0)
	for i, c := range text {
		bitsSeen |= c
		if escape := jsonEscapes[c]; escape != "" {
			dst = append(append(dst, text[plainFrom:i]...), escape...)
			plainFrom = i + 1
		}
	}
	return append(append(dst, text[plainFrom:]...), '"'), bitsSeen < utf8.RuneSelf || utf8.Valid(text)
}
