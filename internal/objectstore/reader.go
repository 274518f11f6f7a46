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

type chunk struct {
	content []byte
	done    chan error
}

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

func (r *reader) advance() error {
	for spare := r.current; len(r.queue) < chunksAhead && r.requested < r.size; spare = nil {
		offset, length := r.requested, min(chunkBytes, r.size-r.requested)
		if spare == nil {
			spare = make([]byte, length)
		}
		next := chunk{content: spare[:length], done: make(chan error, 1)}
		r.fetching.Go(func() {
			_, err := r.source.ReadAt(next.content, offset)
			next.done <- err
		})
		r.queue, r.requested = append(r.queue, next), offset+length
	}
	if len(r.queue) == 0 {
		return io.EOF
	}
	head := r.queue[0]
	r.queue, r.current, r.unread = r.queue[1:], head.content, head.content
	return <-head.done
}

func (r *reader) Close() error {
	r.cancel()
	r.fetching.Wait()
	r.queue, r.current, r.unread, r.err = nil, nil, nil, fs.ErrClosed
	return nil
}
