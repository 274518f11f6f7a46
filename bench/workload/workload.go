// Package workload generates the reference workload from a seed.
package workload

import (
	"iter"
	"math/rand/v2"
)

// A Workload is a sequence of requests for phrases, whose popularity follows Zipf's law.
type Workload struct {
	Seed     uint64
	Requests int
	// Phrases is at most 2^28.
	Phrases int
}

// Reference has about 1.6 million distinct terms, of which 320,000 are selected.
var Reference = Workload{Seed: 1, Requests: 10_000_000, Phrases: 5_000_000}

const zipfExponent = 1.01

// Ranks yields the rank of each request's phrase; 0 is the most popular.
func (w Workload) Ranks() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		zipf := rand.NewZipf(rand.New(rand.NewPCG(w.Seed, 0)), zipfExponent, 1, uint64(w.Phrases-1))
		for range w.Requests {
			if !yield(zipf.Uint64()) {
				return
			}
		}
	}
}

const wordBits = 12

var vocabulary = makeVocabulary()

func makeVocabulary() (words [1 << wordBits]string) {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	random := rand.New(rand.NewPCG(0, 0))
	taken := map[string]bool{}
	for len(taken) < len(words) {
		word := make([]byte, 4+random.IntN(5))
		for i := range word {
			letters := [...]string{consonants, vowels}[i%2]
			word[i] = letters[random.IntN(len(letters))]
		}
		if !taken[string(word)] {
			words[len(taken)] = string(word)
			taken[string(word)] = true
		}
	}
	return words
}

// AppendPhrase appends the two or three lower-case words of the phrase at rank. No two ranks share a phrase.
func AppendPhrase(dst []byte, rank uint64) []byte {
	const wordMask, pairBits = 1<<wordBits - 1, 2 * wordBits
	scrambled := (rank + 1) * 0x9E3779B97F4A7C15
	dst = append(dst, vocabulary[scrambled&wordMask]...)
	dst = append(append(dst, ' '), vocabulary[scrambled>>wordBits&wordMask]...)
	if lap := rank >> pairBits; lap > 0 || scrambled>>63 == 1 {
		dst = append(append(dst, ' '), vocabulary[(scrambled>>40<<4|lap)&wordMask]...)
	}
	return dst
}
