package httpapi

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSignDepth is how deep the rest of a reply is searched. Anything deeper is a doubt.
const maxSignDepth = 12

// spot is where a value stands.
type spot struct {
	where string
	path  []string
	name  name
	// aside says that an object around the value is about something else than the whole reply, so that it cannot
	// vouch for the reply's end.
	aside bool
	// plainOnly says that an object around the value is harmless, so that only a flag or a pointer counts.
	plainOnly bool
	// opaque says that an object around the value is unknown or about paging, so that even an id in it may be a cursor.
	opaque bool
}

// at steps to a member of an object. holdsRecords says that the object is on the way to the records.
func (p spot) at(key string, holdsRecords bool) spot {
	inner := p
	inner.path = append(slices.Clone(p.path), key)
	inner.where = fmt.Sprintf("the key %.80q", strings.Join(inner.path, "."))
	inner.name = nameOf(key)
	if holdsRecords {
		return inner
	}
	switch outer := p.name; {
	case inner.name.only(), outer.has(nextWords, previousWords), outer.is(selfWords), outer.is(cursorWords):
		inner.name = slices.Concat(outer, inner.name) // in next: {id: 7} and total: {value: 7}, the outer name tells
	case outer.only(), outer.has(wrapperWords, totalWords):
		inner.opaque = p.opaque || outer.has(pagingWords, pageWords)
	case outer.only(harmlessWords), outer.has(quotaWords):
		inner.aside = true
		inner.plainOnly = p.plainOnly || !p.opaque
	default:
		inner.aside = true
		inner.opaque = true
	}
	return inner
}

func (s *signs) walk(value *node, p spot) {
	switch {
	case value != nil && value == s.records:
	case len(p.path) > maxSignDepth:
		s.doubt = cmp.Or(s.doubt, p.where)
	case value.blank():
		s.judge(value, p)
	case isObject(value.raw):
		members := value.object()
		if relation := cmp.Or(members["rel"], members["relation"]); relation != nil && members["value"] == nil {
			p.name = nameOf(textOf(relation.raw))
			s.judge(cmp.Or(members["href"], members["url"], members["uri"], relation), p)
			return
		}
		holdsRecords := s.onWay[value]
		for _, key := range slices.Sorted(maps.Keys(members)) {
			s.walk(members[key], p.at(key, holdsRecords))
		}
	case isList(value.raw):
		p.path = append(slices.Clone(p.path), "*")
		for _, item := range value.list() {
			s.walk(item, p)
		}
	default:
		s.judge(value, p)
	}
}

var (
	flagValues = map[string]bool{"true": true, "yes": true, "y": true, "false": false, "no": false, "n": false}
	noValue    = regexp.MustCompile(`^(?i:null|none|nil|0|-1|)$`)
	firstPage  = regexp.MustCompile(`(?i)(?:page|number|\]|%5D)=[01](?:&|$)|(?:offset|skip|start)(?:\]|%5D)?=0(?:&|$)`)
	saysCut    = regexp.MustCompile(`(?i)^(?:more|gte|continue|running|in.?progress)$|truncat|partial|incomplete|` +
		`(?:has|are|is)[ _]?more|\bonly \d+|` +
		`more (?:\w+ )?(?:results|records|rows|items|data|pages|available)|next page|limit (?:reached|exceeded)|` +
		`(?:first|limited to) \d+|weitere |gekürzt|tronqu|(?:plus de|más|mais) r[eé]sul`)
	someOfAll = regexp.MustCompile(`\b(\d+) ?(?:of|out of|von|de|sur|di|van|/) ?(\d+)\b`)
	dateStart = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	// plainText is a sentence or a proper name.
	plainText = regexp.MustCompile(`\s|^\p{Lu}\p{Ll}{3,}$`)
)

// judge files one value under its kind of sign.
func (s *signs) judge(value *node, p spot) {
	text := textOf(value.bytes())
	set, isFlag := flagValues[strings.ToLower(text)]
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53
	switch n := p.name; {
	case n.has(quotaWords) && !n.has(nextWords, totalWords, countWords), n.is(selfWords, pageWords, harmlessWords):
	case n.has(previousWords):
		if !value.blank() && !noValue.MatchString(text) { // it leads on in an API that starts with its newest page
			s.doubt = cmp.Or(s.doubt, p.where)
		}
	case isFlag:
		s.judgeFlag(set, p)
	case isNumber && number == 0 && n.is(doneWords, pageWords):
		s.judgeFlag(false, p)
	case value.blank(), noValue.MatchString(text):
		s.noNext = s.noNext || !p.aside && (n.has(nextWords) || n.is(moreWords, recordWords))
	case n.has(nextWords) && n.has(harmlessWords) && dateStart.MatchString(text): // next_update
	case n.has(nextWords), n.has(moreWords) && !p.plainOnly:
		s.pointer = cmp.Or(s.pointer, p.where)
		if !p.aside && n.is(nextWords, pageWords, recordWords, wrapperWords) && isLink(text) {
			s.links = append(s.links, text)
		}
	case p.plainOnly && !n.is(sizeWords, pageWords, recordWords), s.namesParent(text, p):
	case isNumber:
		s.judgeNumber(int(number), p)
	case n.has(cursorWords):
		s.cursor = cmp.Or(s.cursor, p.where)
	case err != nil, value.raw[0] == '"', number > 1e9: // a bare fraction is a measurement, unless it may be a time
		s.judgeText(text, p)
	}
}

// namesParent reports a value that only repeats what the request's row has, as customer_id does beside a customer's
// orders. Under a name that has to do with paging, the match may be a coincidence.
func (s *signs) namesParent(text string, p spot) bool {
	for _, value := range s.row {
		if textOf(value) == text {
			return !p.opaque && !p.name.is(recordWords) &&
				!p.name.has(lastWords, cursorWords, totalWords, countWords, pageWords, pagesWords, placeWords, sizeWords)
		}
	}
	return false
}

func (s *signs) judgeFlag(set bool, p spot) {
	n := p.name
	isMore := n.has(moreWords, nextWords)
	isDone := n.is(doneWords, pageWords, recordWords, listWords)
	switch {
	case isMore && set, isDone && !set && !p.plainOnly:
		s.flag = cmp.Or(s.flag, p.where)
	case isMore:
		// That nothing was truncated does not say that no page follows.
		s.saysEnd = s.saysEnd || !p.aside && n.has(nextWords, followWords)
		s.saysDone = s.saysDone || !p.aside && !n.has(flawWords)
	case isDone && !p.aside:
		s.saysEnd = s.saysEnd || n.has(lastWords)
		s.saysDone = true
	case !p.plainOnly && !p.isHarmless():
		s.doubt = cmp.Or(s.doubt, p.where)
	}
}

func (s *signs) judgeNumber(number int, p spot) {
	n := p.name
	switch {
	case n.has(pagesWords), n.is(pageWords, totalWords, lastWords, pageCountWords) && !n.only(pageWords):
		s.pages.raise(p.where, number)
	case n.is(totalWords, countWords, recordWords, sizeWords, wrapperWords):
		s.countedAs(p.where, number, !p.aside)
	case slices.Equal(n, name{"size"}): // which may count the records of the page, or of all pages
		if number != s.received {
			s.doubt = cmp.Or(s.doubt, p.where)
		}
	case n.is(sizeWords, pageWords, recordWords, countWords):
		s.size.raise(p.where, number)
	case n.is(placeWords, pageWords, countWords), n.is(pageWords, countWords):
		s.place = cmp.Or(s.place, p.where)
	case n.is(countWords, recordWords), n.is(recordWords):
		s.countedAs(p.where, number, false)
	case n.has(cursorWords):
		s.cursor = cmp.Or(s.cursor, p.where)
	case n.has(totalWords, countWords) && number == s.received, p.isHarmless():
	default:
		s.doubt = cmp.Or(s.doubt, p.where)
	}
}

// countedAs takes a count of records. Only a total shows that they have all come, as any other may be the page's.
func (s *signs) countedAs(where string, count int, isTotal bool) {
	s.total.raise(where, count)
	s.isAll = s.isAll || isTotal && count == s.received
}

func (s *signs) judgeText(text string, p spot) {
	var suspect bool
	switch share := someOfAll.FindStringSubmatch(text); {
	case isLink(text):
		isLast := p.name.has(doneWords) && firstPage.MatchString(text)
		suspect = !s.isSelf(text) && !isLast && (!p.isHarmless() || s.isOtherPage(text))
	case dateStart.MatchString(text):
		suspect = !p.isHarmless()
	case saysCut.MatchString(text):
		s.cut = cmp.Or(s.cut, p.where)
	case share != nil && share[1] != share[2], p.name.has(placeWords), isToken(text) && !p.name.has(identityWords):
		suspect = true
	case plainText.MatchString(text):
		suspect = !p.isHarmless() && s.isInLastRecord(text)
	default:
		suspect = !p.isHarmless() && !harmlessValues[strings.ToLower(text)]
	}
	if suspect {
		s.doubt = cmp.Or(s.doubt, p.where)
	}
}

var base64Text = regexp.MustCompile(`^[\w+/-]{10,}={0,2}$`)

// isToken reports text in base64, which no name makes harmless but that of an id.
func isToken(text string) bool {
	return base64Text.MatchString(text) && strings.ContainsAny(text, "0123456789=") &&
		strings.ToLower(text) != text && strings.ToUpper(text) != text
}

// readLastRecord finds a cursor that each record has, as GraphQL's edges do, or a last item that only points onward.
func (s *signs) readLastRecord() {
	records := s.records.list()
	if len(records) == 0 {
		return
	}
	first := records[0].object()
	last := records[len(records)-1].object()
	mayBeTrailer := len(last) <= 3 && idOf(records[len(records)-1]) == nil
	for _, key := range slices.Sorted(maps.Keys(last)) {
		n := nameOf(key)
		isTrailer := mayBeTrailer && first[key] == nil && n.has(nextWords, moreWords)
		isCursor := key == "cursor" || n.has(pagingWords) && n.has(cursorWords)
		if (isTrailer || isCursor) && !last[key].blank() && string(last[key].bytes()) != "false" {
			s.doubt = cmp.Or(s.doubt, fmt.Sprintf("the key %.80q in its last record", key))
		}
	}
}

// isHarmless reports a name such as request_id or last_updated, but not last_id.
func (p spot) isHarmless() bool {
	n := p.name
	return !p.opaque && (n.is(harmlessWords, replyWords) || n.is(eventWords, harmlessWords, lastWords) ||
		n.is(durationWords, harmlessWords, totalWords))
}

func (s *signs) isInLastRecord(text string) bool {
	records := s.records.list()
	return len(records) > 0 && bytes.Contains(records[len(records)-1].bytes(), []byte(text))
}

var linkStart = regexp.MustCompile(`^(?:https?://|/|\?)\S+$`)

// isLink reports text that can only be a link. A token in base64 may start with a slash, but ends in no query.
func isLink(text string) bool {
	return linkStart.MatchString(text) && (strings.Contains(text, "?") || !strings.ContainsAny(text, "+="))
}

// isSelf reports a link to what was asked for, or to its first page.
func (s *signs) isSelf(link string) bool {
	target, err := s.request.Parse(link)
	if err != nil || strings.TrimSuffix(target.Path, "/") != strings.TrimSuffix(s.request.Path, "/") {
		return false
	}
	asked := s.request.Query()
	for key, values := range target.Query() {
		if !slices.Equal(values, asked[key]) {
			return firstPage.MatchString(link)
		}
	}
	return true
}

// isOtherPage reports a link to the same path with another query.
func (s *signs) isOtherPage(text string) bool {
	target, err := s.request.Parse(text)
	return err == nil && isLink(text) && cmp.Or(target.Path, "/") == cmp.Or(s.request.Path, "/") && !s.isSelf(text)
}
