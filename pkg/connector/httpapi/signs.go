package httpapi

import (
	"cmp"
	"fmt"
	"net/url"
)

// signs is what a reply says, beside its records, of whether there are more. Each string names the first key or header
// of its kind.
type signs struct {
	flag    string // says outright that there is more
	pointer string // a link, cursor or number that is called the next
	cursor  string // a cursor or a token, which some APIs give on their last page too
	place   string // a page number or an offset
	cut     string // words that say that the records are not all
	doubt   string // anything else that is not known to be harmless

	total, pages, size stated
	links              []string // the pointers that are certainly links to the next page

	saysEnd  bool // a flag says that there is no more
	noNext   bool // the place for the next link or cursor is empty
	saysDone bool // a flag says that something is done, which may be the query and not its pages
	isAll    bool // a total equals the records received

	request  url.URL
	row      Row
	records  *node
	onWay    map[*node]bool // the values that hold the records
	received int
}

// stated is a number in a reply.
type stated struct {
	where  string
	number int
}

func (s *stated) raise(where string, number int) {
	if number > s.number {
		*s = stated{fmt.Sprintf("%s with %d", where, number), number}
	}
}

// readSigns looks at everything in a reply but the records. received counts those of all pages so far.
func readSigns(got *reply, records *node, received int) *signs {
	s := &signs{request: got.call.url, row: got.call.row, records: records, received: received}
	s.readRequest(got.call)
	s.onWay = map[*node]bool{}
	s.readHeaders(got)
	got.root.markWay(records, s.onWay)
	s.walk(got.root, spot{})
	s.readLastRecord()
	return s
}

// stillMore names what plainly says that the read is not complete, or returns "". After an empty page a pointer does
// not, since many APIs make one up for any page.
func (s *signs) stillMore(pagesRead int, afterEmptyPage bool) string {
	switch {
	case s.flag != "":
		return s.flag
	case s.total.number > s.received:
		return s.total.where
	case s.saysEnd:
		return ""
	case s.pages.number > pagesRead:
		return s.pages.where
	case afterEmptyPage:
		return ""
	default:
		return s.pointer
	}
}

func (s *signs) showsEnd() bool { return s.saysEnd || s.noNext || s.isAll || s.pages.number == 1 }

// openCursor names a cursor in a reply that does not show its end.
func (s *signs) openCursor() string {
	if s.showsEnd() {
		return ""
	}
	return s.cursor
}

// perhapsMore names what could lead on from a lone page, unless the reply also shows that it holds everything.
func (s *signs) perhapsMore() string {
	switch {
	case s.saysEnd, s.noNext, s.pages.number == 1:
		return ""
	case s.isAll: // the total may be that of the page, or a lower bound
		return cmp.Or(s.cursor, s.cut)
	case s.cut != "":
		return s.cut
	case s.cursor != "", s.saysDone:
		return s.cursor
	case s.size.number > s.received:
		return s.doubt
	case s.size.number == s.received && s.received > 0:
		return cmp.Or(s.doubt, "a full page, by "+s.size.where)
	case s.received == 0:
		return s.doubt
	default:
		return cmp.Or(s.doubt, s.place, s.size.where)
	}
}
