// Package api serves the HTTP API.
package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// Handler serves the routes under contracts.APIPrefix. hosts are the names, in lower case, by which browsers reach it.
func Handler(backend Backend, hosts []string) http.Handler {
	g := &guard{
		routes: http.NewServeMux(), roles: map[string]contracts.UserRole{}, sessions: backend.Sessions, hosts: hosts,
	}
	g.register(backend)
	return g
}

func (g *guard) register(backend Backend) huma.API {
	config := huma.DefaultConfig("Millrace", "1")
	config.OpenAPIPath = contracts.APIPrefix + "/openapi"
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"session": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	config.Security = []map[string][]string{{"token": {}}, {"session": {}}}
	config.Transformers = []huma.Transformer{withoutValues}
	routes := huma.NewGroup(humago.New(g.routes, config))
	routes.UseSimpleModifier(func(op *huma.Operation) {
		defaultRole(op)
		g.roles[op.Method+" "+op.Path] = op.Extensions[roleKey].(contracts.UserRole)
	})
	backend.addRoutes(routes)
	return routes
}

type reply[T any] struct{ Body T }

// route registers a call whose reply is JSON.
func route[In, Out any](routes huma.API, method, path, summary string, do func(context.Context, *In) (Out, error)) {
	huma.Register(routes, operation(method, path, summary), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := do(ctx, in)
		return &reply[Out]{Body: out}, httpError(err)
	})
}

// deleteRoute registers a DELETE, which has no reply.
func deleteRoute[In any](routes huma.API, path, summary string, do func(context.Context, *In) error) {
	huma.Register(routes, operation(http.MethodDelete, path, summary),
		func(ctx context.Context, in *In) (*struct{}, error) {
			return nil, httpError(do(ctx, in))
		})
}

// streamRoute registers a call whose reply is JSON Lines, streamed.
func streamRoute[In any](
	routes huma.API, method, path, summary string, do func(context.Context, *In) (io.ReadCloser, error),
) {
	huma.Register(routes, operation(method, path, summary),
		func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
			lines, err := do(ctx, in)
			return stream(lines, http.Header{"Content-Type": {"application/jsonl"}}), httpError(err)
		})
}

func stream(content io.ReadCloser, header http.Header) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(out huma.Context) {
		defer content.Close()
		for name := range header {
			out.SetHeader(name, header.Get(name))
		}
		if _, err := io.Copy(out.BodyWriter(), content); err != nil {
			panic(http.ErrAbortHandler) // The client then sees that the reply is incomplete.
		}
	}}
}

// maxJSON has room for a submission with as many files as a step may read.
const maxJSON = 32 << 20

func operation(method, path, summary string) huma.Operation {
	return huma.Operation{
		OperationID: strings.ToLower(strings.ReplaceAll(summary, " ", "-")), Summary: summary,
		Method: method, Path: contracts.APIPrefix + path, MaxBodyBytes: maxJSON,
	}
}

// httpError gives an error its HTTP status.
func httpError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(huma.StatusError)):
		return err
	case refusal.Status(err) != 0:
		return huma.NewError(refusal.Status(err), err.Error())
	case jobfile.IsInvalid(err), errors.Is(err, sandbox.ErrInvalid), errors.Is(err, registry.ErrUnknown):
		return huma.Error422UnprocessableEntity(err.Error())
	case errors.Is(err, records.ErrNoRun), errors.Is(err, sandbox.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, sandbox.ErrExists):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, sandbox.ErrChanged):
		return huma.Error412PreconditionFailed(err.Error())
	case retryable.Is(err):
		return huma.Error503ServiceUnavailable(err.Error())
	default:
		return huma.Error500InternalServerError(err.Error())
	}
}

// Upload is a request body that is streamed instead of being read into memory.
type Upload struct {
	content io.Reader
	size    int64
}

// Resolve implements huma.Resolver.
func (u *Upload) Resolve(ctx huma.Context) []error {
	var err error
	u.content = ctx.BodyReader()
	if u.size, err = strconv.ParseInt(ctx.Header("Content-Length"), 10, 64); err != nil {
		u.size = -1
	}
	return nil
}
