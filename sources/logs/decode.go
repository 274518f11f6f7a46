package logs

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"preheat/internal/config"
)

// needsDecoding is false for UTF-8 with no byte order mark, which is read as it lies, and for Parquet.
func needsDecoding(head []byte, encoding config.Encoding) bool {
	const lowestMark = 0xef
	return encoding.Charset != nil && !isParquet(head) || len(head) > 0 && head[0] >= lowestMark
}

func decode(text io.Reader, encoding config.Encoding) io.Reader {
	var decoder transform.Transformer = transform.Nop
	if encoding.Charset != nil {
		decoder = encoding.Charset.NewDecoder()
	}
	return transform.NewReader(text, unicode.BOMOverride(decoder))
}

func endsLinesWithCR(head []byte) bool {
	return bytes.IndexByte(head, '\n') < 0 && bytes.Count(head, []byte{'\r'}) > 1
}

// crToLF reads a file whose lines end in a bare CR.
type crToLF struct{ io.Reader }

func (r crToLF) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	for i, c := range buffer[:n] {
		if c == '\r' {
			buffer[i] = '\n'
		}
	}
	return n, err
}
