package logs

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"preheat/internal/config"
)

// A compression is known by its first bytes, so that a pipe or a misnamed file works too.
type compression int

const (
	uncompressed compression = iota
	gzipped
	zstandard
	bzipped
	xzipped
	zipArchive
)

const magicBytes = 10

func compressionOf(head []byte) compression {
	begins := func(at int, magic string) bool { return len(head) >= at && bytes.HasPrefix(head[at:], []byte(magic)) }
	switch {
	case begins(0, "\x1f\x8b"):
		return gzipped
	case begins(0, "\x28\xb5\x2f\xfd"), begins(1, "\x2a\x4d\x18"):
		return zstandard
	case begins(0, "BZh") && (begins(4, "1AY&SY") || begins(4, "\x17\x72\x45\x38\x50\x90")):
		return bzipped
	case begins(0, "\xfd7zXZ\x00"):
		return xzipped
	case begins(0, "PK\x03\x04"):
		return zipArchive
	}
	return uncompressed
}

func withoutCompression(name string) string {
	if extension := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".zstd", ".bz2", ".xz"}, strings.ToLower(extension)) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// maxWindow is what the zstd command itself accepts unless told otherwise, and twice what `xz -9` needs.
const maxWindow = 128 << 20

// Making these anew would cost more than reading a small file.
var (
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdReaders = sync.Pool{New: func() any {
		reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
		return reader
	}}
	bufferedReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headBytes) }}
)

func decompress(raw *bufio.Reader) (text io.Reader, release func(), err error) {
	magic, err := peek(raw, magicBytes)
	if err != nil {
		return nil, nil, err
	}
	switch compressionOf(magic) {
	case gzipped:
		reader := gzipReaders.Get().(*gzip.Reader)
		return reader, func() { gzipReaders.Put(reader) }, reader.Reset(raw)
	case zstandard:
		reader := zstdReaders.Get().(*zstd.Decoder)
		return reader, func() { zstdReaders.Put(reader) }, reader.Reset(raw)
	case bzipped:
		return bzip2.NewReader(raw), func() {}, nil
	case xzipped:
		reader, err := xz.NewReader(raw, maxWindow)
		return reader, func() {}, err
	case zipArchive:
		return nil, nil, errors.New("it is a zip archive or a spreadsheet; unpack it, or save it as CSV")
	}
	return raw, func() {}, nil
}

// peek returns fewer bytes only at the end.
func peek(reader *bufio.Reader, n int) ([]byte, error) {
	head, err := reader.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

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
