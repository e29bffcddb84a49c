package mysql

import (
	"math/big"
	"slices"
)

const (
	// spansPerRange is how much finer than the ranges the keys are measured.
	spansPerRange = 8
	keyBits       = 64
)

// span is a stretch of integer keys. It has no rows only if it has no keys.
type span struct {
	first, last *big.Int // keys that exist
	rows        int64    // an estimate
}

// balance returns ascending keys that cut the rows into at most count ranges of about one size. It keeps
// halving the fullest span. The probe shrinks each half to the keys it has, so a gap costs nothing;
// given no bounds, it measures all keys.
func balance(count int, probe func(from, to *big.Int) (span, error)) ([]*big.Int, error) {
	whole, err := probe(nil, nil)
	if err != nil || whole.rows == 0 {
		return nil, err
	}
	spans := []span{whole}
	for range keyBits + 4*spansPerRange*count {
		at := fullest(spans)
		if at < 0 || spans[at].rows*int64(count*spansPerRange) < total(spans) {
			break
		}
		middle := new(big.Int).Add(spans[at].first, spans[at].last)
		lower, err := probe(spans[at].first, middle.Rsh(middle, 1))
		if err != nil {
			return nil, err
		}
		upper, err := probe(new(big.Int).Add(middle, big.NewInt(1)), spans[at].last)
		if err != nil {
			return nil, err
		}
		spans = slices.DeleteFunc(slices.Replace(spans, at, at+1, lower, upper), func(s span) bool { return s.rows == 0 })
	}
	return cuts(spans, count), nil
}

// fullest finds the span with the most rows among those with several keys, or returns -1.
func fullest(spans []span) int {
	at := -1
	for i, s := range spans {
		if s.first.Cmp(s.last) < 0 && (at < 0 || s.rows > spans[at].rows) {
			at = i
		}
	}
	return at
}

func total(spans []span) (rows int64) {
	for _, s := range spans {
		rows += s.rows
	}
	return rows
}

// cuts gives each span to the range in which its middle row falls.
func cuts(spans []span, count int) (keys []*big.Int) {
	var before, current int64
	all := total(spans)
	for i, s := range spans {
		owner := (before + s.rows/2) * int64(count) / all
		if i > 0 && owner > current {
			keys = append(keys, s.first)
		}
		before, current = before+s.rows, owner
	}
	return keys
}
