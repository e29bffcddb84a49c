package client

import (
	"context"
	"net/http"

	"github.com/millrace-etl/millrace/contracts"
)

// Preview implements api.Previewer.
func (c *Client) Preview(ctx context.Context, draft contracts.Draft) (contracts.Preview, error) {
	return fetch[contracts.Preview](ctx, c, withJSON(route(http.MethodPost, "preview"), draft))
}
