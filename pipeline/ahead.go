package pipeline

// Ahead reads a stream on a goroutine of its own, up to two batches ahead of the consumer. That has ended when the consumer's loop does.
func Ahead[T any](stream Stream[T]) Stream[T] {
	type element struct {
		batch []T
		err   error
	}
	return func(yield func([]T, error) bool) {
		ready, stop := make(chan element, 1), make(chan struct{})
		go func() {
			defer close(ready)
			for batch, err := range stream {
				select {
				case ready <- element{batch: batch, err: err}:
				case <-stop:
					return
				}
			}
		}()
		defer func() {
			close(stop)
			for open := true; open; {
				_, open = <-ready
			}
		}()
		for next := range ready {
			if !yield(next.batch, next.err) {
				return
			}
		}
	}
}
