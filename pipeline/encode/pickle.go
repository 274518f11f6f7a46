package encode

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"preheat/pipeline"
)

// The opcodes, by their names in Python's pickletools.
const (
	pickleProto           = 0x80
	pickleStop            = '.'
	pickleMark            = '('
	pickleList            = 'l'
	pickleDict            = 'd'
	pickleNone            = 'N'
	pickleBinInt          = 'J'
	pickleBinInt1         = 'K'
	pickleBinInt2         = 'M'
	pickleLong            = 'L'
	pickleBinFloat        = 'G'
	pickleBinBytes        = 'B'
	pickleBinUnicode      = 'X'
	pickleShortBinUnicode = 0x8c
	pickleTuple1          = 0x85
	pickleTuple3          = 0x87
	pickleReduce          = 'R'

	pickleProtocol      = 4
	pickleGlobalDecimal = "cdecimal\nDecimal\n"
	pickleGlobalDate    = "cdatetime\ndate\n"
)

// pickleNotation writes lists of dicts in column order, so that equal rows give equal bytes.
type pickleNotation struct {
	columns []pipeline.Column
	labels  [][]byte
}

func newPickle(columns []pipeline.Column) *pickleNotation {
	notation := &pickleNotation{columns: columns}
	for _, column := range columns {
		notation.labels = append(notation.labels, appendPickleString(nil, []byte(column.Name)))
	}
	return notation
}

func framedAsPickle(body serializer) serializer {
	return func(dst []byte, rows []pipeline.Row) ([]byte, error) {
		dst, err := body(append(dst, pickleProto, pickleProtocol), rows)
		if err != nil {
			return nil, err
		}
		return append(dst, pickleStop), nil
	}
}

func (p *pickleNotation) appendRows(dst []byte, rows []pipeline.Row) (_ []byte, err error) {
	dst = append(dst, pickleMark)
	for _, row := range rows {
		if dst, err = p.appendRow(dst, row); err != nil {
			return nil, err
		}
	}
	return append(dst, pickleList), nil
}

func (p *pickleNotation) appendRow(dst []byte, row pipeline.Row) (_ []byte, err error) {
	dst = append(dst, pickleMark)
	for i, cell := range row {
		if dst, err = p.appendCell(append(dst, p.labels[i]...), i, cell); err != nil {
			return nil, err
		}
	}
	return append(dst, pickleDict), nil
}

func (p *pickleNotation) appendCell(dst []byte, column int, cell []byte) ([]byte, error) {
	if cell == nil {
		return append(dst, pickleNone), nil
	}
	switch p.columns[column].Kind {
	case pipeline.Integer:
		if small, err := strconv.ParseInt(string(cell), 10, 32); err == nil {
			return binary.LittleEndian.AppendUint32(append(dst, pickleBinInt), uint32(small)), nil
		}
		return append(append(append(dst, pickleLong), cell...), "L\n"...), nil
	case pipeline.Float:
		number, err := strconv.ParseFloat(string(cell), 64)
		return binary.BigEndian.AppendUint64(append(dst, pickleBinFloat), math.Float64bits(number)), err
	case pipeline.Decimal:
		return append(appendPickleString(append(dst, pickleGlobalDecimal...), cell), pickleTuple1, pickleReduce), nil
	case pipeline.Date:
		day, err := time.Parse(time.DateOnly, string(cell))
		if err != nil || day.Year() == 0 {
			return nil, malformed(p.columns[column], "a date that Python can hold")
		}
		dst = binary.LittleEndian.AppendUint16(append(append(dst, pickleGlobalDate...), pickleBinInt2), uint16(day.Year()))
		return append(dst, pickleBinInt1, byte(day.Month()), pickleBinInt1, byte(day.Day()), pickleTuple3, pickleReduce), nil
	case pipeline.Binary:
		return append(binary.LittleEndian.AppendUint32(append(dst, pickleBinBytes), uint32(len(cell))), cell...), nil
	}
	if !utf8.Valid(cell) {
		return nil, malformed(p.columns[column], "UTF-8")
	}
	return appendPickleString(dst, cell), nil
}

func appendPickleString(dst, text []byte) []byte {
	if len(text) <= math.MaxUint8 {
		return append(append(dst, pickleShortBinUnicode, byte(len(text))), text...)
	}
	return append(binary.LittleEndian.AppendUint32(append(dst, pickleBinUnicode), uint32(len(text))), text...)
}
