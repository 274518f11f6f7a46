package logs

import (
	"encoding/binary"
	"math/bits"
)

// These look at eight bytes at once. Fields are short, so that beats a call of bytes.IndexByte.
// A mark is the high bit of a byte, and the first byte of the text is the lowest of the word.

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func wordAt(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

// markZeros marks exactly the bytes that are zero.
func markZeros(w uint64) uint64 { return ^(w&^highBits + 0x7f*eachByte | w) & highBits }

// markSpecial marks the first quote, backslash or control character. It may mark later bytes wrongly.
func markSpecial(w uint64) uint64 {
	// Flipping one bit puts the quote just above the control characters, so one subtraction finds them all.
	return ((w ^ 0x02*eachByte) - 0x21*eachByte | ((w ^ '\\'*eachByte) - eachByte)) &^ w & highBits
}

func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// packMarks gives one bit for each byte.
func packMarks(marks uint64) uint64 { return marks * 0x0002040810204081 >> 56 }

// indexNear is bytes.IndexByte for a byte that should come soon. text needs 8 bytes of spare capacity.
func indexNear(text []byte, c byte) int {
	for at := 0; at < len(text); at += 8 {
		if marks := markZeros(wordAt(text, at) ^ uint64(c)*eachByte); marks != 0 {
			if at += firstMarked(marks); at < len(text) {
				return at
			}
			break
		}
	}
	return -1
}

// nextSpecial returns the index of the next quote, backslash or control character in a chunk, which a newline ends.
func nextSpecial(text []byte, at int) int {
	for ; ; at += 8 {
		if marks := markSpecial(wordAt(text, at)); marks != 0 {
			return at + firstMarked(marks)
		}
	}
}
