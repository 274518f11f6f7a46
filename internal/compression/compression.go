// Package compression reads gzip, zstd, bzip2 and xz. Each is known by its first bytes, so that a pipe or a misnamed file works too.
package compression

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
)

type kind int

const (
	uncompressed kind = iota
	gzipped
	zstandard
	bzipped
	xzipped
	zipArchive
)

// MagicBytes is how much of its beginning tells whether a file is compressed.
const MagicBytes = 10

// Begins reports whether head is the beginning of compressed data.
func Begins(head []byte) bool { return kindOf(head) != uncompressed }

func kindOf(head []byte) kind {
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

// TrimExtension gives the name that a file has when it is unpacked.
func TrimExtension(name string) string {
	if extension := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".zstd", ".bz2", ".xz"}, strings.ToLower(extension)) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// maxWindow is what the zstd command itself accepts unless told otherwise, and twice what `xz -9` needs.
const maxWindow = 128 << 20

// Making these anew would cost more than reading a small file, and leave a window of garbage for each.
var (
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdReaders = sync.Pool{New: func() any {
		reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
		return reader
	}}
	xzReaders = sync.Pool{New: func() any {
		reader, _ := xz.NewReader(nil, maxWindow)
		return reader
	}}
)

// NewReader unpacks raw, or returns it if it is not compressed. Call release when done with text.
func NewReader(raw *bufio.Reader) (text io.Reader, release func(), err error) {
	magic, err := raw.Peek(MagicBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	switch kindOf(magic) {
	case gzipped:
		reader := gzipReaders.Get().(*gzip.Reader)
		return reader, func() { gzipReaders.Put(reader) }, reader.Reset(raw)
	case zstandard:
		reader := zstdReaders.Get().(*zstd.Decoder)
		return reader, func() { zstdReaders.Put(reader) }, reader.Reset(raw)
	case bzipped:
		return bzip2.NewReader(raw), func() {}, nil
	case xzipped:
		reader := xzReaders.Get().(*xz.Reader)
		return reader, func() { xzReaders.Put(reader) }, reader.Reset(raw)
	case zipArchive:
		return nil, nil, errors.New("it is a zip archive or a spreadsheet; unpack it, or save it as CSV")
	}
	return raw, func() {}, nil
}
