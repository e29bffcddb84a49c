package jsonrows

import (
	"hash/maphash"
	"slices"
)

var seed = maphash.MakeSeed()

// repeatedKey finds a key that some object of the record has twice, which would lose one of its values.
func (p *parser) repeatedKey(root int32) (key string, found bool) {
	for self := root; self < p.nodes[root].next; self++ {
		if p.nodes[self].kind == object {
			key, found = p.repeatedKeyOf(self)
			if found {
				return key, true
			}
		}
	}
	return "", false
}

// keysClearlyDiffer is a quick proof, from lengths and outer characters, that an object's keys are distinct.
func (p *parser) keysClearlyDiffer(self int32) bool {
	var seen [16]uint64
	for k := self + 1; k < p.nodes[self].next; k = p.nodes[k+1].next {
		key := p.nodes[k]
		bit := (uint(key.end-key.start)*37 + uint(p.data[key.start+1])*7 + uint(p.data[key.end-2])*131) % uint(64*len(seen))
		if key.kind != plainString || seen[bit/64]&(1<<(bit%64)) != 0 {
			return false
		}
		seen[bit/64] |= 1 << (bit % 64)
	}
	return true
}

func (p *parser) repeatedKeyOf(self int32) (key string, found bool) {
	if p.keysClearlyDiffer(self) {
		return "", false
	}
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
		key = string(p.content(k))
		if seen[key] {
			return key, true
		}
		seen[key] = true
	}
	return "", false
}
