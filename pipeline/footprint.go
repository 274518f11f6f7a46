package pipeline

import "math/bits"

// Footprint estimates the bytes of Redis memory that one expiring key takes, for a server with default settings.
// Versions differ by up to 70 bytes a key, and the estimate lies between them.
func Footprint(valueType ValueType, key string, value []byte) int64 {
	if value == nil {
		return 0
	}
	// A key has an object, and a place in the table of keys and in that of expiries.
	const perKey = 84
	size := perKey + stringSize(len(key))
	if valueType == HashValue {
		return int64(size + hashSize(value))
	}
	return int64(size + stringSize(len(value)))
}

func hashSize(packed []byte) int {
	// A small hash is one block, and any other a table of strings.
	const (
		compactFields, compactLength = 512, 64
		blockHead, perItem           = 7, 2
		tableHead, perField          = 80, 32
	)
	fields, _ := UnpackFields(packed)
	block, table, isCompact := blockHead, tableHead, len(fields) <= compactFields
	for _, field := range fields {
		block += 2*perItem + len(field.Name) + len(field.Value)
		table += perField + stringSize(len(field.Name)) + stringSize(len(field.Value))
		isCompact = isCompact && max(len(field.Name), len(field.Value)) <= compactLength
	}
	if isCompact {
		return allocationSize(block)
	}
	return table
}

func stringSize(length int) int {
	header := 6
	if length < 32 {
		header = 2
	} else if length < 256 {
		header = 4
	}
	return allocationSize(header + length)
}

// allocationSize rounds up as jemalloc does, to one of four sizes in each doubling.
func allocationSize(bytes int) int {
	step := max(8, 1<<max(bits.Len(uint(bytes-1))-3, 0))
	return (bytes + step - 1) / step * step
}
