package httpapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var contentRange = regexp.MustCompile(`^(?:(\w+)[ =])?\d+-(\d+)/(\d+|\*)$`)

// readHeaders passes over those of HTTP itself, of proxies and with harmless names, and judges any other like a key.
func (s *signs) readHeaders(got *reply) {
	links := linksInHeader(got.header)
	for _, relation := range slices.Sorted(maps.Keys(links)) {
		switch link := links[relation]; {
		case relation == "next":
			s.pointer = "a Link header to a next page"
			s.links = append(s.links, link)
		case nameOf(relation).has(nextWords), s.isOtherPage(link) && !nameOf(relation).has(selfWords, harmlessWords):
			s.doubt = cmp.Or(s.doubt, "a Link header to another page")
		}
	}
	s.readRange(got)
	for _, key := range slices.Sorted(maps.Keys(got.header)) {
		n := nameOf(key)
		text := got.header.Get(key)
		where := "the header " + key
		value := &node{raw: []byte(Quote(text))}
		withoutID := slices.DeleteFunc(slices.Clone(n), func(w string) bool { return w == "id" })
		switch {
		case n.has(quotaWords), key == "Link", strings.HasPrefix(key, "Content-"), strings.HasPrefix(key, "Access-Control"):
		case n.has(pagingWords) && strings.HasPrefix(text, "{") && json.Valid([]byte(text)):
			values, _ := parseValues([]byte(text))
			s.walk(values[0], spot{path: []string{key}})
		case n.has(nextWords, moreWords, totalWords, pageWords), n.has(cursorWords) && !withoutID.has(harmlessWords),
			n.has(countWords) && n.has(recordWords), n.is(sizeWords), n.is(placeWords), n.is(countWords):
			known := slices.DeleteFunc(n, func(w string) bool { return !isPagingWord(w) }) // without the vendor's name
			s.judge(value, spot{where: where, name: known})
		case s.isOtherPage(text), n.has(pagingWords), n.has(lastWords) && withoutID.only(lastWords, recordWords):
			s.doubt = cmp.Or(s.doubt, where)
		case key == "Warning", !n.has(harmlessWords, transportWords) && !isLink(text):
			s.judge(value, spot{where: where, name: n, aside: true})
		case isToken(text) && !n.has(identityWords, transportWords):
			s.doubt = cmp.Or(s.doubt, where)
		}
	}
}

func isPagingWord(w string) bool {
	return name{w}.has(nextWords, moreWords, totalWords, pageWords, cursorWords, countWords, recordWords, sizeWords,
		placeWords, selfWords, previousWords, doneWords, harmlessWords)
}

func (s *signs) readRange(got *reply) {
	const where = "the header Content-Range"
	parts := contentRange.FindStringSubmatch(got.header.Get("Content-Range"))
	switch {
	case parts == nil && got.status == http.StatusPartialContent:
		s.flag = "the status 206, Partial Content"
	case parts == nil:
	case parts[3] == "*":
		s.place = where
	case parts[1] == "bytes":
		last, _ := strconv.Atoi(parts[2])
		if length, _ := strconv.Atoi(parts[3]); last+1 < length {
			s.flag = where
		}
	default:
		total, _ := strconv.Atoi(parts[3])
		s.countedAs(where, total, true)
	}
}
