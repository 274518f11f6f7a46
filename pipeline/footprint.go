package pipeline

// Footprint estimates the bytes of Redis memory that one expiring key takes.
func Footprint(valueType ValueType, key string, value []byte) int64 {
	if value == nil {
		return 0
	}
	const perKey = 120
	return int64(perKey + len(key) + len(value))
}
