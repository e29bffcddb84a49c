package client

import (
	"context"
	"io"
	"net/http"

	"github.com/millrace-etl/millrace/contracts"
)

// CreateSandbox implements api.Sandboxes.
func (c *Client) CreateSandbox(ctx context.Context, wanted contracts.NewSandbox) (contracts.Sandbox, error) {
	return fetch[contracts.Sandbox](ctx, c, withJSON(route(http.MethodPost, "sandboxes"), wanted))
}

// ListSandboxes implements api.Sandboxes.
func (c *Client) ListSandboxes(ctx context.Context) ([]contracts.Sandbox, error) {
	return fetch[[]contracts.Sandbox](ctx, c, route(http.MethodGet, "sandboxes"))
}

// ChangeSandbox implements api.Sandboxes.
func (c *Client) ChangeSandbox(
	ctx context.Context, name string, change contracts.SandboxChange,
) (contracts.Sandbox, error) {
	return fetch[contracts.Sandbox](ctx, c, withJSON(route(http.MethodPatch, "sandboxes", name), change))
}

// RemoveSandbox implements api.Sandboxes.
func (c *Client) RemoveSandbox(ctx context.Context, name string) error {
	return c.send(ctx, route(http.MethodDelete, "sandboxes", name))
}

// PutSandboxFile implements api.Sandboxes.
func (c *Client) PutSandboxFile(
	ctx context.Context, sandbox, file string, content io.Reader, size int64,
) (contracts.SandboxFile, error) {
	upload := route(http.MethodPut, "sandboxes", sandbox, "files", file).withFile(content, size)
	return fetch[contracts.SandboxFile](ctx, c, upload)
}

// ListSandboxFiles implements api.Sandboxes.
func (c *Client) ListSandboxFiles(ctx context.Context, sandbox string) ([]contracts.SandboxFile, error) {
	return fetch[[]contracts.SandboxFile](ctx, c, route(http.MethodGet, "sandboxes", sandbox, "files"))
}

// OpenSandboxFile implements api.Sandboxes.
func (c *Client) OpenSandboxFile(ctx context.Context, sandbox, file string) (io.ReadCloser, error) {
	return c.open(ctx, route(http.MethodGet, "sandboxes", sandbox, "files", file))
}

// RemoveSandboxFile implements api.Sandboxes.
func (c *Client) RemoveSandboxFile(ctx context.Context, sandbox, file string) error {
	return c.send(ctx, route(http.MethodDelete, "sandboxes", sandbox, "files", file))
}
