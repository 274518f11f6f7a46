package encode

import (
	"strconv"

	"preheat/pipeline"
)

// phpNotation writes what serialize() makes of the arrays that PDO fetches with native types.
type phpNotation struct {
	columns []pipeline.Column
	labels  [][]byte
}

func newPHP(columns []pipeline.Column) *phpNotation {
	notation := &phpNotation{columns: columns}
	for _, column := range columns {
		notation.labels = append(notation.labels, appendPHPString(nil, []byte(column.Name)))
	}
	return notation
}

func (p *phpNotation) appendRows(dst []byte, rows []pipeline.Row) (_ []byte, err error) {
	dst = openPHPArray(dst, len(rows))
	for i, row := range rows {
		dst = append(strconv.AppendInt(append(dst, "i:"...), int64(i), 10), ';')
		if dst, err = p.appendRow(dst, row); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func (p *phpNotation) appendRow(dst []byte, row pipeline.Row) (_ []byte, err error) {
	dst = openPHPArray(dst, len(row))
	for i, cell := range row {
		if dst, err = p.appendCell(append(dst, p.labels[i]...), i, cell); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func (p *phpNotation) appendCell(dst []byte, column int, cell []byte) ([]byte, error) {
	if cell == nil {
		return append(dst, "N;"...), nil
	}
	switch p.columns[column].Kind {
	case pipeline.Integer:
		// PDO gives a string for a number past PHP_INT_MAX.
		if _, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return append(append(append(dst, "i:"...), cell...), ';'), nil
		}
	case pipeline.Float:
		return append(append(append(dst, "d:"...), cell...), ';'), nil
	}
	return appendPHPString(dst, cell), nil
}

func openPHPArray(dst []byte, members int) []byte {
	return append(strconv.AppendInt(append(dst, "a:"...), int64(members), 10), ":{"...)
}

func appendPHPString(dst, text []byte) []byte {
	dst = append(strconv.AppendInt(append(dst, "s:"...), int64(len(text)), 10), `:"`...)
	return append(append(dst, text...), `";`...)
}
