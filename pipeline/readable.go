package pipeline

import (
	"fmt"
	"strings"
)

// Readable gives a value as a person would see it in Redis: a hash by its fields, not in its packed form.
func (t ValueType) Readable(value []byte) string {
	fields, err := UnpackFields(value)
	if t == StringValue || err != nil {
		return string(value)
	}
	pairs := make([]string, len(fields))
	for i, field := range fields {
		pairs[i] = fmt.Sprintf("%s=%q", field.Name, field.Value)
	}
	return strings.Join(pairs, " ")
}
