package httpapi

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// namedNumber finds a name and its number in a query, a form, JSON, GraphQL or SQL.
var namedNumber = regexp.MustCompile(`([\pL_.\[\]-]+)\\?"?\s*[:=]\s*"?(\d+)\b|\b((?i:limit|top)) (\d+)\b`)

// roundPage divides the sizes at which APIs cap a page, whatever was asked for.
const roundPage = 50

// readRequest finds what the job's own request says of pages: a size that came in full, or a place with no size.
func (s *signs) readRequest(c call) {
	var place string
	sized := false
	for _, found := range namedNumber.FindAllStringSubmatch(unescaped(c.url.RawQuery)+"\n"+unescaped(c.body), -1) {
		key := found[1] + found[3]
		number, _ := strconv.Atoi(found[2] + found[4])
		where := fmt.Sprintf("the parameter %.80q", key)
		switch n := nameOf(key); {
		case n.has(sizeWords, countWords), n.is(recordWords), n.is(edgeWords):
			sized = true
			if number == s.received || number > s.received && s.received%roundPage == 0 {
				s.size.raise(where, s.received)
			}
		case n.is(pageWords, countWords), n.is(placeWords) && number <= 1:
			place = cmp.Or(place, where)
		}
	}
	if !sized {
		s.place = place
	}
}

// unescaped leaves text as it is unless it is percent-encoded.
func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
