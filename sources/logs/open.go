package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"preheat/internal/compression"
	"preheat/internal/config"
)

// headBytes is how much of a log is looked at for its header.
const headBytes = 64 << 10

var rotationSuffix = regexp.MustCompile(`([._-][0-9]+)+$`)

// FormatOf returns the format that a file's extension stands for, or "" if it stands for none.
func FormatOf(name string) config.Format {
	name = rotationSuffix.ReplaceAllString(path.Base(compression.TrimExtension(name)), "")
	switch strings.ToLower(path.Ext(name)) {
	case ".csv":
		return config.FormatCSV
	case ".tsv", ".tab":
		return config.FormatTSV
	case ".json", ".jsonl", ".ndjson":
		return config.FormatJSON
	case ".parquet":
		return config.FormatParquet
	}
	return ""
}

// open prepares an input for any number of workers. It borrows the buffer of w.
func (s *scan) open(ctx context.Context, in *input, w *worker) (openLog, error) {
	format := s.settings.Format
	if format == "" {
		format = FormatOf(in.name)
	}
	if format == config.FormatParquet {
		return s.openParquet(ctx, in)
	}
	if in.size >= 0 && in.size < compression.MagicBytes && compression.TrimExtension(in.name) != in.name {
		return nil, io.ErrUnexpectedEOF
	}
	raw, err := in.open(ctx)
	if err != nil {
		return nil, err
	}
	text := &textLog{input: in, cleanups: []func(){func() { _ = raw.Close() }}}
	if err = s.prepare(text, raw, format, w.buffer[:headBytes]); err == nil {
		return text, nil
	}
	text.close()
	if errors.Is(err, errIsParquet) {
		return s.openParquet(ctx, in)
	}
	return nil, err
}

var errIsParquet = errors.New("it is a Parquet file")

func (s *scan) prepare(text *textLog, raw io.Reader, format config.Format, head []byte) (err error) {
	file, inPlace := raw.(*localFile)
	if inPlace {
		n, err := file.ReadAt(head, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		head = head[:n]
		inPlace = !compression.Begins(head) && !needsDecoding(head, s.settings.Encoding) && !endsLinesWithCR(head)
	}
	var stream *bufio.Reader
	if !inPlace {
		if stream, head, err = s.textOf(text, raw); err != nil {
			return err
		}
	}
	if isParquet(head) {
		return errIsParquet
	}
	if text.layout, err = s.layoutFor(format, head); err != nil {
		return err
	}
	preamble := head[:text.layout.preamble]
	text.input.lines.preamble = bytes.Count(preamble, []byte{'\n'})
	start := int64(len(preamble))
	switch {
	case !inPlace:
		text.chunks = &streamChunks{text: stream, offset: start, lastEnd: text.layout.lastEnd}
		_, err = stream.Discard(len(preamble))
	case text.layout.multiline: // A quoted newline hides where a record starts, so the file is cut up in order.
		text.chunks = &streamChunks{text: &progressReader{Reader: file, scan: s, input: text.input, offset: start}, offset: start, lastEnd: text.layout.lastEnd}
		_, err = file.Seek(start, io.SeekStart)
	default:
		text.chunks = &rangeChunks{scan: s, input: text.input, file: file, start: start}
	}
	return err
}

// Making one anew would cost more than reading a small file.
var bufferedReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headBytes) }}

// textOf turns an input's bytes into UTF-8 with lines that end in LF, and returns the beginning of that.
func (s *scan) textOf(text *textLog, raw io.Reader) (stream *bufio.Reader, head []byte, err error) {
	readFrom := func(source io.Reader) {
		buffered := bufferedReaders.Get().(*bufio.Reader)
		text.cleanups = append(text.cleanups, func() {
			if !text.failed.Load() { // or an abandoned read may still write to it
				bufferedReaders.Put(buffered)
			}
		})
		buffered.Reset(source)
		stream = buffered
		if head, err = stream.Peek(headBytes); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	defer func() { text.failed.Store(err != nil) }()
	readFrom(&progressReader{Reader: raw, scan: s, input: text.input})
	if err == nil && compression.Begins(head) {
		plain, release, err := compression.NewReader(stream)
		if err != nil {
			return nil, nil, err
		}
		text.cleanups = append(text.cleanups, release)
		readFrom(plain)
	}
	if err == nil && needsDecoding(head, s.settings.Encoding) {
		readFrom(decode(stream, s.settings.Encoding))
	}
	if err == nil && endsLinesWithCR(head) {
		readFrom(crToLF{Reader: stream})
	}
	return stream, head, err
}

// A progressReader reads an input's own bytes, from offset on.
type progressReader struct {
	io.Reader
	scan   *scan
	input  *input
	offset int64
}

func (r *progressReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.scan.task.Add(int64(n))
	if r.offset += int64(n); errors.Is(err, io.EOF) && r.offset < r.input.size {
		r.scan.warnTruncated(r.input)
	}
	return n, err
}

func (s *scan) warnTruncated(in *input) {
	in.truncated.Do(func() {
		s.observer.Log.Warn("the log was truncated while it was read; its later lines are not counted", "file", in.name)
	})
}

// A textLog is an open input in any format but Parquet.
type textLog struct {
	input    *input
	layout   *layout
	chunks   chunker
	cleanups []func()
	failed   atomic.Bool
}

func (t *textLog) feed(ctx context.Context, w *worker) error {
	w.begin(t.input, t.layout)
	split := t.layout.newSplitter()
	for {
		chunk, number, err := t.chunks.next(w.buffer)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			t.failed.Store(true)
			return t.input.explain(err)
		}
		if err := cmp.Or(w.readChunk(chunk, number, split), ctx.Err()); err != nil {
			return err
		}
	}
}

func (t *textLog) close() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
