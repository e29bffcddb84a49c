package httpapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// readRequest finds a page size that the job asked for, and got.
func (s *signs) readRequest(c call) {
	asked := map[string]string{}
	for key, values := range c.url.Query() {
		asked[key] = values[0]
	}
	if values, err := compactValues([]byte(c.body)); err == nil && len(values) == 1 {
		for key, value := range (&node{raw: values[0]}).object() {
			asked[key] = textOf(value.bytes())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(asked)) {
		n := nameOf(key)
		isSize := n.is(sizeWords, pageWords, recordWords, countWords) || n.is(countWords) || n.is(recordWords)
		if isSize && asked[key] == strconv.Itoa(s.received) {
			s.size.raise(fmt.Sprintf("the parameter %q", key), s.received)
		}
	}
}

var contentRange = regexp.MustCompile(`^(?:(\w+)[ =])?\d+-(\d+)/(\d+|\*)$`)

// readHeaders goes by names and links alone, because every reply has headers of proxies that nobody knows.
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
		switch {
		case n.has(quotaWords), key == "Link", strings.HasPrefix(key, "Content-"), strings.HasPrefix(key, "Access-Control"):
		case n.has(nextWords, moreWords, totalWords, pageWords), n.has(cursorWords) && !n.has(harmlessWords),
			n.has(countWords) && n.has(recordWords), n.is(sizeWords), n.is(placeWords), n.is(countWords):
			known := slices.DeleteFunc(n, func(w string) bool { return !isPagingWord(w) }) // without the vendor's name
			s.judge(&node{raw: []byte(Quote(text))}, spot{where: where, name: known})
		case s.isOtherPage(text):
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
