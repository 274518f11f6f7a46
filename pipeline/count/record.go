package count

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// A record is one header word, holding the requests above the term's length, and then the
// term, padded with zeros to whole words. Batches, tables and temporary files all hold records.
const (
	wordBytes  = 8
	lengthBits = 16

	// MaxTermBytes is the length of the longest term that can be counted.
	MaxTermBytes = 1<<lengthBits - 1
	// MaxRequests is the most requests that one count can hold.
	MaxRequests = 1<<(64-lengthBits) - 1
)

func headerOf(requests int64, length int) uint64 {
	return uint64(requests)<<lengthBits | uint64(length)
}
func requestsOf(header uint64) int64 { return int64(header >> lengthBits) }
func lengthOf(header uint64) int     { return int(header & MaxTermBytes) }
func wordsOf(header uint64) int      { return 1 + (lengthOf(header)+wordBytes-1)/wordBytes }

// termOf returns the term of the record at the start of words.
func termOf(words []uint64) []byte { return bytesOf(words[1:])[:lengthOf(words[0])] }

func bytesOf(words []uint64) []byte { return view[byte](words) }

// view reads memory as another type. Neither type may hold pointers.
func view[To, From any](memory []From) []To {
	size := uintptr(len(memory)) * unsafe.Sizeof(*new(From))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(memory))), size/unsafe.Sizeof(*new(To)))
}

// Most terms are short. Those are copied, hashed and compared as four masked
// words, because a branch on the length would be mispredicted half the time.
const (
	shortWords = 4
	shortBytes = shortWords * wordBytes
)

var shortMasks = func() (masks [shortBytes + 1][shortWords]uint64) {
	for length := range masks {
		for i := range length {
			bytesOf(masks[length][:])[i] = 0xff
		}
	}
	return masks
}()

// A hasher has random seeds, so that nobody can choose terms that collide, and
// so that the terms of one partition spread out again when they are recounted.
type hasher struct {
	short [shortWords + 1]uint64
	long  maphash.Seed
}

func newHasher() hasher {
	h := hasher{long: maphash.MakeSeed()}
	for i := range h.short {
		h.short[i] = rand.Uint64()
	}
	return h
}

const goldenRatio = 0x9e3779b97f4a7c15

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}
