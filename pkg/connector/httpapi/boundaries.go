package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
)

// boundaryPageRetries is low because some APIs answer a page that they do not have with a failure.
const boundaryPageRetries = 2

// busyStatuses say nothing of whether a page exists.
var busyStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable,
	http.StatusGatewayTimeout,
}

// checkBoundaryPages asks for the page just outside those that were read, where the read's start or end rests on
// something that is often wrong: the default of `first`, or a total that may be capped, stale or one page's size.
func (p *pager) checkBoundaryPages(ctx context.Context, api *client, request Request) error {
	switch {
	case p.Type == contracts.PagePaging && p.First == nil && !p.totalStated:
		zero, err := p.at([]byte("0"))
		if err != nil {
			return err
		}
		missed, err := p.missed(ctx, api, request, *zero)
		if missed {
			return errors.New("page 0 has records that no later page has; set `first: 0`, or `first: 1` to leave them out")
		}
		return cmp.Or(context.Cause(ctx), err)
	case p.counts() && p.totalStated && p.HasMore == "" && p.emptyPages == 0:
		next, err := p.counted()
		if err != nil {
			return err
		}
		missed, err := p.missed(ctx, api, request, *next)
		if missed {
			return fmt.Errorf("the API states a total of %d but has records beyond it; "+
				"check that `total` names the count of all records, "+
				"or remove it to read up to an empty page", p.firstTotal)
		}
		return cmp.Or(context.Cause(ctx), err)
	}
	return context.Cause(ctx)
}

// missed reports whether a page outside the read has records that the read should have had. An API may
// refuse such a page, repeat its first or last page there, or have grown since.
func (p *pager) missed(ctx context.Context, api *client, request Request, outside call) (bool, error) {
	brief := *api
	brief.read.Retries = new(min(valueOr(api.read.Retries, defaultRetries), boundaryPageRetries))
	got, err := brief.get(ctx, outside, request.parse)
	if slices.Contains(busyStatuses, statusOf(err)) {
		got, err = api.get(ctx, outside, request.parse)
	}
	if slices.Contains(busyStatuses, statusOf(err)) {
		return false, fmt.Errorf("the check for records outside the pages read: %w; `first` or `has_more` spares it", err)
	}
	if err != nil {
		return false, nil //nolint:nilerr // The API has no such page.
	}
	stated, _ := got.at(p.Total)
	if total, _ := strconv.Atoi(textOf(stated.bytes())); total > p.firstTotal {
		return false, nil
	}
	records, _, err := p.recordsOf(got)
	return err == nil && len(records) > 0 && !p.seen.repeatsAnEnd(records), nil
}
