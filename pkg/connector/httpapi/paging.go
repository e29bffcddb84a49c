package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// pager decides from each reply what to ask for next, and whether all records have come.
type pager struct {
	contracts.Paginate
	path       string // of the records
	base       call
	secrets    *secret.Keeper
	seen       seenPages
	lastGiven  string // the cursor or link of the page before
	firstSigns *signs

	pages, records, emptyPages int
	totalStated                bool
	firstTotal, lastTotal      int
}

func newPager(read contracts.HTTPRead, base call, secrets *secret.Keeper) *pager {
	return &pager{
		Paginate: *cmp.Or(read.Paginate, &contracts.Paginate{}), path: read.Records, base: base, secrets: secrets,
		seen: seenPages{seed: maphash.MakeSeed(), pages: map[uint64]int{}, thisPage: map[uint64]*node{}},
	}
}

func (p *pager) paged() bool { return p.Type != "" && p.Type != contracts.NoPaging }

// counts reports whether the position is ours to count, rather than the API's to give.
func (p *pager) counts() bool {
	return p.Type == contracts.OffsetPaging || p.Type == contracts.PagePaging
}

func (p *pager) first() (_ *call, err error) {
	if p.SizeParam != "" {
		if p.base, err = p.with(p.SizeParam, []byte(strconv.Itoa(p.Size))); err != nil {
			return nil, err
		}
	}
	if !p.counts() {
		return &p.base, nil
	}
	if written, err := strconv.Atoi(p.written()); err == nil && p.First == nil {
		p.First = &written
	}
	return p.counted()
}

func (p *pager) param() string { return cmp.Or(p.Param, string(p.Type)) }

// written is the position that the job's own query or body gives.
func (p *pager) written() string {
	if p.In != "body" {
		return p.base.url.Query().Get(p.param())
	}
	values, _ := parseValues([]byte(p.base.body)) // checked with the job file
	if len(values) == 0 {
		return ""
	}
	value, lacks := values[0].find(p.param())
	if lacks != "" {
		return ""
	}
	return textOf(value.bytes())
}

func (p *pager) with(name string, value json.RawMessage) (call, error) {
	if p.In != "body" {
		return p.base.withParam(name, textOf(value)), nil
	}
	next := p.base
	body, err := withKey([]byte(next.body), name, value)
	next.body = string(body)
	return next, err
}

func (p *pager) at(position json.RawMessage) (*call, error) {
	next, err := p.with(p.param(), position)
	return &next, err
}

// counted is the call for the next offset or page number. It counts the records that came, since an API may send fewer
// than it was asked for.
func (p *pager) counted() (*call, error) {
	position := valueOr(p.First, 1) + p.pages
	if p.Type == contracts.OffsetPaging {
		position = valueOr(p.First, 0) + p.records
	}
	return p.at([]byte(strconv.Itoa(position)))
}

// readPage takes in a reply. It returns its records and the next call, which is nil after the last page.
func (p *pager) readPage(got *reply) (records []*node, next *call, err error) {
	if err := p.readTotal(got); err != nil {
		return nil, nil, err
	}
	records, isRow, err := p.recordsOf(got)
	if err != nil {
		return nil, nil, err
	}
	p.pages++
	p.records += len(records)
	p.emptyPages++
	if len(records) > 0 {
		p.emptyPages = 0
	}
	if err := p.seen.add(p.pages, records); err != nil {
		return nil, nil, err
	}
	if isRow {
		return records, nil, p.checkRow(got)
	}
	if p.pages == 1 && p.Type != contracts.NoPaging {
		p.firstSigns = p.signsIn(got)
	}
	next, err = p.next(got)
	switch {
	case err != nil:
		return nil, nil, err
	case next != nil:
		return records, next, p.checkLimits()
	default:
		return records, nil, p.checkEnd(got)
	}
}

func (p *pager) readTotal(got *reply) error {
	if p.Total == "" {
		return nil
	}
	value, found := got.at(p.Total)
	if !found && !p.totalStated && got.status != http.StatusNoContent {
		_, _, err := p.recordsOf(got) // which tells more, if the whole reply is amiss
		return cmp.Or(err, p.lacks(got, "total", p.Total))
	}
	if !found || value == nil && p.totalStated { // some APIs state it on the first page alone
		return nil
	}
	total, err := strconv.Atoi(textOf(value.bytes()))
	if err != nil || total < 0 {
		return fmt.Errorf("`total` must name a count in the reply, not %s", excerpt(value.bytes(), p.secrets))
	}
	if !p.totalStated {
		p.totalStated, p.firstTotal = true, total
	}
	p.lastTotal = total
	if total != p.firstTotal && p.counts() {
		return retryable.Mark(fmt.Errorf("the total changed from %d to %d during the read, "+
			"which shifts records between pages; ask for a range that no longer changes", p.firstTotal, total))
	}
	return nil
}

func (p *pager) next(got *reply) (*call, error) {
	if p.Type == contracts.NoPaging || got.status == http.StatusNoContent {
		return nil, nil
	}
	if !p.paged() {
		return p.certainLink(got), nil
	}
	promised, err := p.hasMore(got)
	if err != nil || p.HasMore != "" && !promised {
		return nil, err
	}
	if !p.counts() {
		next, err := p.given(got)
		if err == nil && next == nil && promised {
			err = errors.New("`has_more` says that more follows, but the reply has no new cursor or link; " +
				"check `cursor` or `next`")
		}
		return next, err
	}
	expected := promised || p.totalStated && p.records < p.firstTotal
	switch {
	case p.emptyPages > 0 && promised && p.Type == contracts.OffsetPaging:
		return nil, errors.New("the page is empty, though `has_more` says that more follows")
	case p.emptyPages > 0 && !promised, p.totalStated && !expected:
		return nil, nil
	default:
		return p.counted()
	}
}

func (p *pager) hasMore(got *reply) (bool, error) {
	if p.HasMore == "" {
		return false, nil
	}
	value, found := got.at(p.HasMore)
	if !found {
		return false, p.lacks(got, "has_more", p.HasMore)
	}
	if more, err := strconv.ParseBool(textOf(value.bytes())); err == nil {
		return more, nil
	}
	return !value.blank(), nil
}

// given is the call for the cursor or link in a reply.
func (p *pager) given(got *reply) (next *call, err error) {
	value, _ := got.at(cmp.Or(p.Cursor, p.Next))
	if p.Type == contracts.LinkHeaderPaging {
		value = &node{raw: []byte(Quote(linksInHeader(got.header)["next"]))}
	}
	switch {
	case value.blank():
		return nil, nil
	case p.Type != contracts.CursorPaging && value.raw[0] != '"',
		p.In != "body" && (isList(value.raw) || isObject(value.raw)):
		return nil, fmt.Errorf("`cursor` or `next` must name one value of the reply, and a link is text; this is %s",
			excerpt(value.raw, p.secrets))
	case p.Type == contracts.CursorPaging:
		next, err = p.at(value.raw)
	default:
		next = new(call)
		*next, err = got.call.toLink(textOf(value.raw))
	}
	// A cursor may stay the same while the server moves on, but with an empty page that is the end.
	if string(value.raw) == p.lastGiven && p.emptyPages > 0 {
		return nil, err
	}
	p.lastGiven = string(value.raw)
	return next, err
}

func (p *pager) checkLimits() error {
	switch limit := cmp.Or(p.MaxPages, defaultMaxPages); {
	case p.pages >= limit:
		return fmt.Errorf("the API has not ended within the limit of %s; raise `max_pages` if it has more",
			count(limit, "page"))
	case p.emptyPages >= maxEmptyPages:
		return fmt.Errorf("the API has sent the limit of %d empty pages in a row and has not ended; set `has_more`",
			maxEmptyPages)
	default:
		return nil
	}
}

// hint explains a refusal that may only mean that the last page has been passed.
func (p *pager) hint(err error) string {
	if p.Type == "" && p.pages > 0 && !errors.Is(err, errSayHow) {
		return "; Millrace followed the API's link to its next page, and `paginate` can say otherwise"
	}
	status := statusOf(err)
	if p.counts() && p.pages > 0 && !p.totalStated && p.HasMore == "" && status/100 == 4 && !isTransient(err) {
		return "; if this is how the API ends, set `total` or `has_more`"
	}
	return ""
}

func (p *pager) note() string {
	note := count(p.records, "record") + " in " + count(p.pages, "page")
	if p.Type == "" && p.pages > 1 {
		note += ", by the API's links"
	}
	if p.totalStated {
		note += ", the total that the API states"
	}
	return note
}
