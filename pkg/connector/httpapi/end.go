package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

var errSayHow = errors.New("say how to get them in `paginate`, or take this page alone with `paginate: {type: none}`")

func moreFollow(sign string) error {
	return fmt.Errorf("the reply has %s, so more pages follow; %w", sign, errSayHow)
}

func (p *pager) signsIn(got *reply) *signs {
	records, _ := got.at(p.path)
	return readSigns(got, records, p.records)
}

// certainLink is the call for the next page of a read without `paginate`, if the reply leaves no doubt of it: it has
// one link that is called the next, to the same host, and the request has no body that might have to change with it.
func (p *pager) certainLink(got *reply) *call {
	found := p.signsIn(got)
	links := slices.Compact(found.links)
	if len(links) != 1 || found.saysEnd || p.emptyPages > 0 || got.call.method == http.MethodPost {
		return nil
	}
	next, err := got.call.toLink(links[0])
	if err != nil || next.url.Host != got.call.url.Host {
		return nil
	}
	return &next
}

// checkEnd fails a read that ends while the reply says, or may say, that there is more.
func (p *pager) checkEnd(got *reply) error {
	if p.totalStated && p.records != p.firstTotal && p.records != p.lastTotal {
		return fmt.Errorf("the API states a total of %d but gave %s; "+
			"check `first` and `total`, and whether the API caps its results",
			p.lastTotal, count(p.records, "record"))
	}
	if p.Type == contracts.NoPaging {
		return nil
	}
	found := p.signsIn(got)
	if p.pages == 1 && !p.totalStated && p.HasMore == "" && !p.counts() {
		return p.checkLonePage(got, found)
	}
	sign := p.signAtEnd(found)
	switch {
	case sign == "":
		return nil
	case p.paged():
		return fmt.Errorf("`paginate` ends here, after %s, but the API tells of more with %s; check its keys, "+
			"or name in `has_more` what truly says whether more follows", count(p.records, "record"), sign)
	default:
		return moreFollow(sign)
	}
}

// signAtEnd names what contradicts the end of several pages. What the job names in `total` or `has_more` outranks
// all but a flag.
func (p *pager) signAtEnd(last *signs) string {
	if p.totalStated || p.HasMore != "" {
		return last.flag
	}
	first := p.firstSigns
	// Some APIs count on the first page alone, and records may be added or removed during the read.
	if last.total.number == 0 || first.total.number > 0 && first.total.number < last.total.number {
		last.total = first.total
	}
	if p.startsLate() {
		last.total = stated{}
		last.pages = stated{}
	}
	// Without `paginate`, nothing says that an empty page is the last.
	return last.stillMore(p.pages, p.emptyPages > 0 && p.paged())
}

// startsLate reports whether the job leaves out the first records on purpose.
func (p *pager) startsLate() bool {
	if p.Type == contracts.CursorPaging {
		return p.written() != ""
	}
	return p.counts() && valueOr(p.First, 0) > 1
}

// checkLonePage judges a single page, which may be all there is, or may lack a `paginate` or have a mistaken one.
func (p *pager) checkLonePage(got *reply, found *signs) error {
	setting := "next"
	if p.Cursor != "" {
		setting = "cursor"
	}
	locator := cmp.Or(p.Cursor, p.Next)
	if key, others := got.beside(locator); key != "" {
		if nearest := suggest.Nearest(key, others); nearest != "" && nearest != p.path {
			return p.lacks(got, setting, locator)
		}
	}
	if p.startsLate() {
		found.total = stated{}
	}
	if sign := found.stillMore(1, false); sign != "" {
		return moreFollow(sign)
	}
	_, hasLocator := got.at(locator)
	sign := found.perhapsMore()
	switch {
	case sign == "", locator != "" && hasLocator:
		return nil
	case p.paged() && found.cursor == "": // APIs leave out the cursor of their last page, which may be the first
		return nil
	default:
		return fmt.Errorf("the reply has %s, so more pages may follow; %w", sign, errSayHow)
	}
}

// checkRow judges a reply that makes one row. All that the row holds is data, so only plain signs count, and those
// within it only if it has a list that could go on, and no id of its own.
func (p *pager) checkRow(got *reply) error {
	if p.Type == contracts.NoPaging {
		return nil
	}
	row, _ := got.at(p.path)
	found := readSigns(got, row, max(len(row.object()), 1))
	const depth = 4
	if list := row.longestList(depth); list != nil && idOf(row) == nil {
		found = readSigns(got, list, len(list.list()))
	}
	if sign := cmp.Or(found.stillMore(1, false), found.openCursor()); sign != "" {
		return moreFollow(sign)
	}
	return nil
}

// checkDownload judges the headers of a file, and a limit in the request that its lines below the first have reached.
func checkDownload(got *reply) error {
	found := readSigns(got, nil, math.MaxInt)
	asked := signs{received: bytes.Count(bytes.TrimSpace(got.body), []byte("\n"))}
	asked.readRequest(got.call)
	if asked.size.number > 0 {
		found.cursor = cmp.Or(found.cursor, "a full page, by "+asked.size.where)
	}
	if sign := cmp.Or(found.stillMore(1, false), found.openCursor()); sign != "" {
		return fmt.Errorf("the reply has %s, and only JSON can be paged; "+
			"to take this page alone, add `paginate: {type: none}`", sign)
	}
	return nil
}
