package secret

import (
	"encoding/binary"
	"math"
)

// pieceBytes is the length of the pieces of text that a sieve knows.
const pieceBytes = 4

// sieve rules out most text that holds none of some words, while reading little of it. Wherever a word lies, one of
// the pieces at its start begins at a multiple of the stride.
type sieve struct {
	stride int
	pieces [1 << 16]bool // by hash
}

func newSieve(words map[string]bool) *sieve {
	s := &sieve{stride: math.MaxInt32}
	for word := range words {
		s.stride = min(s.stride, len(word)-pieceBytes+1)
	}
	for word := range words {
		for at := range s.stride {
			s.pieces[hashPiece([]byte(word[at:at+pieceBytes]))] = true
		}
	}
	return s
}

func hashPiece(text []byte) uint16 {
	return uint16(binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> 16)
}

// mayHold is true of all text that holds one of the words.
func (s *sieve) mayHold(text []byte) bool {
	if s.stride < 1 {
		return true
	}
	for at := 0; at+pieceBytes <= len(text); at += s.stride {
		if s.pieces[hashPiece(text[at:])] {
			return true
		}
	}
	return false
}
