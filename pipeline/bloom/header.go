// Package bloom builds a Bloom filter in the form in which Redis holds it: a header of text, then the bits.
// The Lua scripts that ask it and add to it must fold and hash keys exactly as this package does.
package bloom

import (
	"errors"
	"fmt"
	"time"
)

// A Kind says how the database compares one part of a key.
type Kind byte

// The kinds of part.
const (
	Integer Kind = 'i'
	Bytes   Kind = 'b' // byte for byte, with or without regard to trailing spaces
)

// MaxParts is the most parts that a key may have.
const MaxParts = 16

const (
	headerSize   = 64
	headerFormat = "bloom1 %d %d %d %s"
)

// A Header describes a filter.
type Header struct {
	// CompleteAt is a time such that the filter holds every valid key whose addition was announced before it.
	CompleteAt time.Time
	Bits       uint64
	Hashes     uint64
	Kinds      []Kind
}

func (h Header) text() string {
	return fmt.Sprintf("%-*s", headerSize, fmt.Sprintf(headerFormat, h.CompleteAt.UnixMilli(), h.Bits, h.Hashes, h.Kinds))
}

// ReadHeader refuses what is not a whole filter.
func ReadHeader(filter []byte) (Header, error) {
	var (
		header     Header
		completeAt int64
		kinds      string
	)
	_, err := fmt.Sscanf(string(filter[:min(headerSize, len(filter))]), headerFormat, &completeAt, &header.Bits, &header.Hashes, &kinds)
	if err != nil || uint64(len(filter)) != headerSize+header.Bits/8 {
		return Header{}, errors.New("the snapshot's Bloom filter is not in a form that this version knows; run `hotstat build` again")
	}
	header.CompleteAt, header.Kinds = time.UnixMilli(completeAt).UTC(), []Kind(kinds)
	return header, nil
}
