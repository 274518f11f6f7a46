// Package hugepage asks the system to back large arrays with huge pages. Small ones cost a fault each
// when they are first written, and a TLB miss each when they are read at random.
package hugepage

import "unsafe"

const pageBytes = 2 << 20

// Advise asks for huge pages for an array that starts a page and has not been written to. The system may say no.
func Advise[T any](array []T) {
	if bytes := cap(array) * int(unsafe.Sizeof(*new(T))); bytes >= pageBytes {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), bytes))
	}
}

// Make is make, on huge pages.
func Make[T any](length int) []T {
	array := make([]T, length)
	Advise(array)
	return array
}

// Grow is slices.Grow, on huge pages. It doubles an array, since capacity that is never written takes no memory.
func Grow[T any](array []T, more int) []T {
	if len(array)+more <= cap(array) {
		return array
	}
	return append(Make[T](2 * (len(array) + more))[:0], array...)
}

// Append is append, on huge pages.
func Append[T any](array []T, item T) []T {
	if len(array) == cap(array) {
		array = Grow(array, 1)
	}
	return append(array, item)
}
