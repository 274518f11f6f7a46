package encode

import (
	"errors"

	"preheat/pipeline"
)

var (
	errRawNull  = errors.New("its value is NULL, which raw cannot express; choose the bytes with COALESCE")
	errHashNull = errors.New("every column is NULL, and a Redis hash needs a field")
)

func appendRaw(dst []byte, rows []pipeline.Row) ([]byte, error) {
	if rows[0][0] == nil {
		return nil, errRawNull
	}
	return append(dst, rows[0][0]...), nil
}

// hashSerializer makes a field of each column that is not NULL.
func hashSerializer(columns []pipeline.Column) serializer {
	names := make([][]byte, len(columns))
	for i, column := range columns {
		names[i] = []byte(column.Name)
	}
	var fields []pipeline.Field
	return func(dst []byte, rows []pipeline.Row) ([]byte, error) {
		fields = fields[:0]
		for i, cell := range rows[0] {
			if cell != nil {
				fields = append(fields, pipeline.Field{Name: names[i], Value: cell})
			}
		}
		if len(fields) == 0 {
			return nil, errHashNull
		}
		return append(dst, pipeline.PackFields(fields)...), nil
	}
}
