package collation

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// afterAccents is above every character for which hasKnownOrder is true.
const afterAccents = 0x328

// weights is a character's part of one level of a key: up to eight bytes, the first in the lowest place.
type weights struct {
	bytes uint64
	size  int
}

// keyParts holds the weights of the characters of known order for each level: letters, accents and case. A key is
// those of the first level for the whole text, then those of the second, and so on. The collator would look each
// character up anew.
var keyParts = sync.OnceValue(func() *[3][afterAccents]weights {
	parts := new([3][afterAccents]weights)
	collators := []*collate.Collator{newCollator("level1"), newCollator("level2"), newCollator("level3")}
	for r := range rune(afterAccents) {
		if !hasKnownOrder(r) {
			continue
		}
		start := 0
		for level, collator := range collators {
			key := collator.KeyFromString(new(collate.Buffer), string(r))
			var word [8]byte
			size := copy(word[:], key[start:])
			parts[level][r] = weights{binary.LittleEndian.Uint64(word[:]), size}
			start = len(key) + len(levelEnd)
		}
	}
	return parts
})

const levelEnd = "\x00\x00"

func newCollator(strength string) *collate.Collator {
	return collate.New(language.MustParse("und-u-ks-" + strength))
}

// AppendKey adds bytes that compare as the text does, under a collation for which IsUnicode is true.
func (c Collation) AppendKey(key []byte, text string) ([]byte, error) {
	decomposed := text
	if !isPrintableASCII(text) {
		decomposed = norm.NFD.String(text)
		if strings.ContainsFunc(decomposed, func(r rune) bool { return !hasKnownOrder(r) }) {
			return key, c.unsupported(text)
		}
	}
	for level := range c.levels() {
		if level > 0 {
			key = append(key, levelEnd...)
		}
		key = appendLevel(key, decomposed, &keyParts()[level])
	}
	return key, nil
}

func appendLevel(key []byte, text string, parts *[afterAccents]weights) []byte {
	end := len(key)
	key = slices.Grow(key, 8*len(text))
	key = key[:cap(key)]
	for _, r := range text {
		part := &parts[r]
		binary.LittleEndian.PutUint64(key[end:end+8], part.bytes)
		end += part.size
	}
	return key[:end]
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

func (c Collation) levels() int {
	switch {
	case c.IgnoresAccents:
		return 1
	case c.IgnoresCase:
		return 2
	default:
		return 3
	}
}
