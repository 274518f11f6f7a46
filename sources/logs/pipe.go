package logs

import (
	"context"
	"io"
	"os"
)

func standardInput() *input {
	return &input{name: "standard input", identity: "-", size: -1, open: func(ctx context.Context) (io.ReadCloser, error) {
		return io.NopCloser(newPipe(ctx, os.Stdin)), nil
	}}
}

// A pipe stops waiting for a silent writer when its context ends.
type pipe struct {
	ctx  context.Context
	file *os.File
}

func newPipe(ctx context.Context, file *os.File) pipe {
	widenPipe(file)
	return pipe{ctx: ctx, file: file}
}

func (p pipe) Read(buffer []byte) (int, error) {
	return unlessDone(p.ctx, func() (int, error) { return p.file.Read(buffer) })
}

func (p pipe) Close() error { return p.file.Close() }

// unlessDone abandons a call that blocks past the end of ctx.
func unlessDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	returned := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		returned <- err
	}()
	select {
	case err := <-returned:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
