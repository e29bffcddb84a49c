package api

import (
	"context"
	"mime"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

func addSandboxes(routes huma.API, sandboxes api.Sandboxes) {
	type change struct {
		Name string `path:"name"`
		Body contracts.SandboxChange
	}
	route(routes, http.MethodPost, "/sandboxes", "Create a sandbox",
		func(ctx context.Context, in *struct{ Body contracts.NewSandbox }) (contracts.Sandbox, error) {
			return sandboxes.CreateSandbox(ctx, in.Body)
		})
	route(routes, http.MethodGet, "/sandboxes", "List sandboxes",
		func(ctx context.Context, _ *struct{}) ([]contracts.Sandbox, error) {
			return sandboxes.ListSandboxes(ctx)
		})
	route(routes, http.MethodPatch, "/sandboxes/{name}", "Change a sandbox",
		func(ctx context.Context, in *change) (contracts.Sandbox, error) {
			return sandboxes.ChangeSandbox(ctx, in.Name, in.Body)
		})
	deleteRoute(routes, "/sandboxes/{name}", "Remove a sandbox", func(ctx context.Context, in *byName) error {
		return sandboxes.RemoveSandbox(ctx, in.Name)
	})
}

func addSandboxFiles(routes huma.API, sandboxes api.Sandboxes, uploads api.ConditionalUploads) {
	type file struct {
		Name string `path:"name"`
		File string `path:"file"`
	}
	type upload struct {
		Name        string `path:"name"`
		File        string `path:"file"`
		IfMatch     string `header:"If-Match" doc:"The version of the file to replace. Any other gets 412"`
		IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"With *, a file that exists gets 412"`
		Upload
	}
	route(routes, http.MethodGet, "/sandboxes/{name}/files", "List sandbox files",
		func(ctx context.Context, in *byName) ([]contracts.SandboxFile, error) {
			return sandboxes.ListSandboxFiles(ctx, in.Name)
		})
	route(routes, http.MethodPut, "/sandboxes/{name}/files/{file}", "Upload a sandbox file",
		func(ctx context.Context, in *upload) (contracts.SandboxFile, error) {
			if in.IfMatch == "" && in.IfNoneMatch == "" {
				return sandboxes.PutSandboxFile(ctx, in.Name, in.File, in.content, in.size)
			}
			return uploads.ReplaceSandboxFile(ctx, in.Name, in.File, strings.Trim(in.IfMatch, `"`), in.content, in.size)
		})
	huma.Register(routes, operation(http.MethodGet, "/sandboxes/{name}/files/{file}", "Download a sandbox file"),
		func(ctx context.Context, in *file) (*huma.StreamResponse, error) {
			content, err := sandboxes.OpenSandboxFile(ctx, in.Name, in.File)
			// Whatever the file holds, a browser must save it, and never show it as a page of this site.
			return stream(content, http.Header{
				"Content-Type":        {"application/octet-stream"},
				"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": in.File})},
			}), httpError(err)
		})
	deleteRoute(routes, "/sandboxes/{name}/files/{file}", "Remove a sandbox file",
		func(ctx context.Context, in *file) error {
			return sandboxes.RemoveSandboxFile(ctx, in.Name, in.File)
		})
}
