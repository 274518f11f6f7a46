package pipeline

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
)

// A Field is one member of a Redis hash.
type Field struct{ Name, Value []byte }

// Compare gives the order of packed fields, which is by name.
func (f Field) Compare(other Field) int { return bytes.Compare(f.Name, other.Name) }

// PackFields sorts fields by name and writes each name and value as "length:bytes",
// so that equal hashes give equal bytes.
func PackFields(fields []Field) []byte {
	slices.SortFunc(fields, Field.Compare)
	size := 0
	for _, field := range fields {
		size += len(field.Name) + len(field.Value) + len("99:9999999:")
	}
	packed := make([]byte, 0, size)
	for _, field := range fields {
		for _, item := range [...][]byte{field.Name, field.Value} {
			packed = strconv.AppendInt(packed, int64(len(item)), 10)
			packed = append(append(packed, ':'), item...)
		}
	}
	return packed
}

var errNotPackedFields = errors.New("the value is not a packed hash")

// UnpackFields reverses PackFields. The fields share memory with packed.
func UnpackFields(packed []byte) ([]Field, error) {
	fields := make([]Field, 0, 8)
	for len(packed) > 0 {
		var pair [2][]byte
		for i := range pair {
			digits, rest, found := bytes.Cut(packed, []byte{':'})
			length, err := strconv.Atoi(string(digits))
			if !found || err != nil || length < 0 || length > len(rest) {
				return nil, errNotPackedFields
			}
			pair[i], packed = rest[:length], rest[length:]
		}
		fields = append(fields, Field{Name: pair[0], Value: pair[1]})
	}
	return fields, nil
}
