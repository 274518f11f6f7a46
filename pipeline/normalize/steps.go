package normalize

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	// A text of up to shortBytes is taken as so many, spare capacity included, since a branch on its length would be mispredicted.
	shortBytes = 32
)

// changePlus flips the bits of change in each '+' of a word.
func changePlus(w, change uint64) uint64 {
	x := w ^ '+'*eachByte
	return w ^ (^(x&^highBits+0x7f*eachByte|x)&highBits)>>7*change
}

// isShortASCII looks at shortBytes, so it says false if the spare capacity is too small or is not ASCII.
func isShortASCII(text []byte) bool {
	if cap(text) < shortBytes {
		return false
	}
	text = text[:shortBytes]
	return (word(text)|word(text[8:])|word(text[16:])|word(text[24:]))&highBits == 0
}

// isASCII may say false of a short text that is.
func isASCII(text []byte) bool {
	if len(text) <= shortBytes && cap(text) >= shortBytes {
		return isShortASCII(text)
	}
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= word(text)
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen&highBits == 0
}

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

func hasPlainEnds(text []byte) bool {
	return len(text) > 0 && text[0]-'!' <= '~'-'!' && text[len(text)-1]-'!' <= '~'-'!'
}

func trim(text []byte) []byte {
	// Every space outside ASCII takes two or three bytes, and begins with one from 0xC2 to 0xE3.
	const pastSpaces = 0xe4
	if hasPlainEnds(text) || len(text) >= 3 && text[0] >= pastSpaces && text[len(text)-3] >= pastSpaces {
		return text
	}
	return bytes.TrimSpace(text)
}

func appendLower(dst, text []byte, ascii bool) []byte {
	if !ascii {
		for _, r := range string(text) {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		return dst
	}
	dst = append(slices.Grow(dst, len(text)+shortBytes), text...)
	for rest := dst[:(len(dst)+shortBytes-1)/shortBytes*shortBytes]; len(rest) >= 8; rest = rest[8:] {
		w := word(rest) &^ highBits
		upper := (w + (0x80-'A')*eachByte) &^ (w + (0x80-'Z'-1)*eachByte) & highBits
		binary.LittleEndian.PutUint64(rest, w|upper>>2)
	}
	return dst
}

// appendSqueezed puts one space for each run of white space.
func appendSqueezed(dst, text []byte) []byte {
	inRun := false
	for _, r := range string(text) {
		space := unicode.IsSpace(r)
		if !space {
			dst = utf8.AppendRune(dst, r)
		} else if !inRun {
			dst = append(dst, ' ')
		}
		inRun = space
	}
	return dst
}

func appendNFKC(dst, text []byte) []byte { return norm.NFKC.Append(dst, text...) }

// unquote removes one pair of quotes around the whole text.
func unquote(text []byte) []byte {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

// AppendURLDecoded appends text with %XX decoded, and with plus for each '+': a space in a query, itself in a path.
func AppendURLDecoded(dst, text []byte, plus byte) ([]byte, error) {
	end := len(dst)
	dst = slices.Grow(dst, len(text)+shortBytes)[:end+len(text)]
	if len(text) <= shortBytes && cap(text) >= shortBytes && bytes.IndexByte(text, '%') < 0 {
		from, to, change := (*[shortBytes]byte)(text[:shortBytes]), (*[shortBytes]byte)(dst[end:end+shortBytes]), uint64('+'^plus)
		binary.LittleEndian.PutUint64(to[:], changePlus(word(from[:]), change))
		binary.LittleEndian.PutUint64(to[8:], changePlus(word(from[8:]), change))
		binary.LittleEndian.PutUint64(to[16:], changePlus(word(from[16:]), change))
		binary.LittleEndian.PutUint64(to[24:], changePlus(word(from[24:]), change))
		return dst, nil
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = plus
		}
		if c == '%' {
			var ok bool
			if c, ok = HexByte(text[i+1:]); !ok {
				return dst[:end], ErrBadEscape
			}
			i += 2
		}
		dst[end] = c
		end++
	}
	return dst[:end], nil
}

// HexByte reads the two hex digits at the start of text.
func HexByte(text []byte) (byte, bool) {
	if len(text) < 2 {
		return 0, false
	}
	high, low := hexValues[text[0]], hexValues[text[1]]
	return high<<4 | low, high|low < 16
}

var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = byte(bytes.IndexByte([]byte("0123456789abcdef"), byte(unicode.ToLower(rune(c)))))
	}
	return values
}()
