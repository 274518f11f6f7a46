package encode

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/klauspost/compress/s2"
	"github.com/vmihailenco/msgpack/v5"

	"preheat/pipeline"
)

// msgpackNotation writes rows as maps in column order, and integers in their shortest form.
type msgpackNotation struct {
	columns []pipeline.Column
	// encoder writes to out, which is pointed at each dst in turn.
	encoder *msgpack.Encoder
	out     bytes.Buffer
}

func newMessagePack(columns []pipeline.Column) *msgpackNotation {
	notation := &msgpackNotation{columns: columns}
	notation.encoder = msgpack.NewEncoder(&notation.out)
	return notation
}

func (m *msgpackNotation) appendRows(dst []byte, rows []pipeline.Row) ([]byte, error) {
	m.out = *bytes.NewBuffer(dst)
	err := m.encoder.EncodeArrayLen(len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = m.writeRow(rows[i])
	}
	return m.out.Bytes(), err
}

func (m *msgpackNotation) appendRow(dst []byte, row pipeline.Row) ([]byte, error) {
	m.out = *bytes.NewBuffer(dst)
	err := m.writeRow(row)
	return m.out.Bytes(), err
}

func (m *msgpackNotation) appendCell(dst []byte, column int, cell []byte) ([]byte, error) {
	m.out = *bytes.NewBuffer(dst)
	err := m.writeCell(m.columns[column], cell)
	return m.out.Bytes(), err
}

func (m *msgpackNotation) writeRow(row pipeline.Row) error {
	err := m.encoder.EncodeMapLen(len(row))
	for i := 0; i < len(row) && err == nil; i++ {
		if err = m.encoder.EncodeString(m.columns[i].Name); err == nil {
			err = m.writeCell(m.columns[i], row[i])
		}
	}
	return err
}

func (m *msgpackNotation) writeCell(column pipeline.Column, cell []byte) error {
	if cell == nil {
		return m.encoder.EncodeNil()
	}
	switch column.Kind {
	case pipeline.Integer:
		if number, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return m.encoder.EncodeInt(number)
		}
		number, err := strconv.ParseUint(string(cell), 10, 64)
		if err != nil {
			return err
		}
		return m.encoder.EncodeUint(number)
	case pipeline.Float:
		number, err := strconv.ParseFloat(string(cell), 64)
		if err != nil {
			return err
		}
		return m.encoder.EncodeFloat64(number)
	case pipeline.Binary:
		return m.encoder.EncodeBytes(cell)
	}
	if !utf8.Valid(cell) {
		return malformed(column, "UTF-8")
	}
	return m.encoder.EncodeString(string(cell))
}

// go-redis/cache ends a value with a byte that says whether it is compressed, as it is from this length on.
const (
	goRedisCachePlain        = 0
	goRedisCacheCompressed   = 1
	goRedisCacheCompressFrom = 64
)

func framedForGoRedisCache(body serializer) serializer {
	var packed, compressed []byte
	return func(dst []byte, rows []pipeline.Row) (_ []byte, err error) {
		if packed, err = body(packed[:0], rows); err != nil {
			return nil, err
		}
		if len(packed) < goRedisCacheCompressFrom {
			return append(append(dst, packed...), goRedisCachePlain), nil
		}
		compressed = s2.Encode(compressed[:cap(compressed)], packed) //nolint:staticcheck // go-redis/cache reads only S2
		return append(append(dst, compressed...), goRedisCacheCompressed), nil
	}
}
