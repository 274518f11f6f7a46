package snapshotfile

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zeebo/xxh3"
)

// A snapshot's digest is XXH3-128 over every byte of the file, with blankDigest in its own place.
const (
	digestLength = 32
	blankDigest  = "00000000000000000000000000000000"
)

// Digest returns the digest of a Bloom filter.
func Digest(content []byte) string { return hexOf(xxh3.Hash128(content)) }

func hexOf(sum xxh3.Uint128) string {
	raw := sum.Bytes()
	return hex.EncodeToString(raw[:])
}

// ErrDamaged is wrapped by the error for a file that is not as it was published.
var ErrDamaged = errors.New("is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w (%s); restore it from a copy, or make a new one with `hotstat build`", ErrDamaged, fmt.Sprintf(format, args...))
}

// verify reads the whole file once and compares it with its digest.
func verify(ctx context.Context, file io.ReaderAt, size int64) error {
	manifest, err := findManifest(file, size)
	if err != nil {
		return err
	}
	offset := manifest.digestOffset
	blanked := io.MultiReader(
		io.NewSectionReader(file, 0, offset),
		strings.NewReader(blankDigest),
		io.NewSectionReader(file, offset+digestLength, size-offset-digestLength),
	)
	hash := xxh3.New()
	buffer := make([]byte, min(size, 256<<10))
	for err == nil {
		if ctx.Err() != nil {
			return unreadable(context.Cause(ctx))
		}
		var n int
		n, err = blanked.Read(buffer)
		_, _ = hash.Write(buffer[:n])
	}
	if !errors.Is(err, io.EOF) {
		return unreadable(err)
	}
	if hexOf(hash.Sum128()) != manifest.digest {
		return damaged("its bytes do not match its digest")
	}
	return nil
}

func unreadable(err error) error { return fmt.Errorf("could not be read: %w", err) }
