package snapshotfile

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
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

// manifestStart is how a manifest begins. No string inside one can match, since JSON escapes its quotes.
var manifestStart = regexp.MustCompile(`\{"format":(\d+)(?:,"digest":"([0-9a-f]{32})")?`)

const (
	magic = "PAR1"
	// trailerLength covers the footer's length and the magic after it.
	trailerLength = 8
	// manifestReach is how far from the end of the footer a manifest may begin.
	manifestReach = 4 << 20
)

// locateDigest finds the digest without decoding the footer, which is not yet known to be sound.
func locateDigest(file io.ReaderAt, size int64) (offset int64, digest string, err error) {
	trailer := make([]byte, trailerLength)
	if size >= trailerLength {
		if _, err := file.ReadAt(trailer, size-trailerLength); err != nil {
			return 0, "", unreadable(err)
		}
	}
	length := min(int64(binary.LittleEndian.Uint32(trailer)), manifestReach)
	start := size - trailerLength - length
	if string(trailer[4:]) != magic || start < 0 {
		return 0, "", damaged("it is cut short, or is no Parquet file")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, start); err != nil {
		return 0, "", unreadable(err)
	}
	matches := manifestStart.FindAllSubmatchIndex(footer, -1)
	if matches == nil {
		return 0, "", errors.New("has no manifest: it is damaged, or `hotstat build` did not write it")
	}
	match := matches[len(matches)-1]
	if version, _ := strconv.Atoi(string(footer[match[2]:match[3]])); version > Format {
		return 0, "", fmt.Errorf("has format version %d, and this preheat reads up to version %d; upgrade preheat on this host", version, Format)
	}
	if match[4] < 0 {
		return 0, "", damaged("its manifest has no digest")
	}
	return start + int64(match[4]), string(footer[match[4]:match[5]]), nil
}

// verify reads the whole file once and compares it with its digest.
func verify(ctx context.Context, file io.ReaderAt, size int64) error {
	offset, digest, err := locateDigest(file, size)
	if err != nil {
		return err
	}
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
	if hexOf(hash.Sum128()) != digest {
		return damaged("its bytes do not match its digest")
	}
	return nil
}

func unreadable(err error) error { return fmt.Errorf("could not be read: %w", err) }
