package objectstore

import (
	"context"
	"io"
	"io/fs"
	"sync"
)

// A reader holds at most chunksAhead buffers of chunkBytes.
const (
	chunkBytes  = 8 << 20
	chunksAhead = 4
)

// Reader streams an object, fetching several ranges ahead at once. Nothing is fetched before the first Read.
func (c *Client) Reader(ctx context.Context, object Object) io.ReadCloser {
	if object.small() {
		return io.NopCloser(io.NewSectionReader(c.ReaderAt(ctx, object), 0, object.Size))
	}
	ctx, cancel := context.WithCancel(ctx)
	return &reader{source: c.ReaderAt(ctx, object), size: object.Size, cancel: cancel}
}

type reader struct {
	source   io.ReaderAt
	cancel   context.CancelFunc
	fetching sync.WaitGroup
	// size and requested count bytes.
	size, requested int64
	queue           []chunk
	// unread is the rest of current.
	current, unread []byte
	err             error
}

// A chunk is a range on its way.
type chunk struct {
	content []byte
	done    chan error
}

func newChunk(buffer []byte) chunk { return chunk{content: buffer, done: make(chan error, 1)} }

func (c chunk) fetch(source io.ReaderAt, offset int64) {
	_, err := source.ReadAt(c.content, offset)
	c.done <- err
}

func (c chunk) await() ([]byte, error) { return c.content, <-c.done }

func (r *reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.err = r.advance()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) advance() (err error) {
	for spare := r.current; len(r.queue) < chunksAhead && r.requested < r.size; spare = nil {
		offset, length := r.requested, min(chunkBytes, r.size-r.requested)
		if spare == nil {
			spare = make([]byte, length)
		}
		next := newChunk(spare[:length])
		r.fetching.Go(func() { next.fetch(r.source, offset) })
		r.queue, r.requested = append(r.queue, next), offset+length
	}
	if len(r.queue) == 0 {
		return io.EOF
	}
	r.current, err = r.queue[0].await()
	r.queue, r.unread = r.queue[1:], r.current
	return err
}

func (r *reader) Close() error {
	r.cancel()
	r.fetching.Wait()
	r.queue, r.current, r.unread, r.err = nil, nil, nil, fs.ErrClosed
	return nil
}
