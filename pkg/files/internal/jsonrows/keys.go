package jsonrows

import (
	"hash/maphash"
	"slices"
)

var seed = maphash.MakeSeed()

// repeatedKey finds a key that some object of the record has twice, which would lose one of its values.
func (p *parser) repeatedKey() (key string, found bool) {
	for self := range p.nodes {
		if p.nodes[self].kind == object {
			if key, found = p.repeatedKeyOf(int32(self)); found {
				return key, true
			}
		}
	}
	return "", false
}

func (p *parser) repeatedKeyOf(self int32) (key string, found bool) {
	p.hashes = p.hashes[:0]
	for k := self + 1; k < p.nodes[self].next; k = p.nodes[k+1].next {
		p.hashes = append(p.hashes, maphash.Bytes(seed, p.content(k)))
	}
	slices.Sort(p.hashes)
	if count := len(p.hashes); len(slices.Compact(p.hashes)) == count {
		return "", false
	}
	seen := map[string]bool{}
	for k := self + 1; k < p.nodes[self].next; k = p.nodes[k+1].next {
		if key = string(p.content(k)); seen[key] {
			return key, true
		}
		seen[key] = true
	}
	return "", false
}
