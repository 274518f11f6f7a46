package pipeline

import "context"

// A FilterScanner builds a Bloom filter of every valid key.
type FilterScanner interface {
	// Scan returns the filter with all that Install needs to know about it.
	// It returns nil, and logs why, when the database cannot say how current its rows are.
	Scan(ctx context.Context) ([]byte, error)
}

// A FilterKeeper looks after the Bloom filter that applications ask.
type FilterKeeper interface {
	// Watch makes sure that applications' additions are being recorded. It is called under the lock, before any build.
	Watch(ctx context.Context) error
	// Install swaps a filter in at once. Where additions since its scan cannot be accounted for, it logs why and does not.
	Install(ctx context.Context, filter []byte) error
	// Drop makes the filter answer "maybe" until one from a later scan is installed.
	Drop(ctx context.Context) error
}
