package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

func addSandboxes(routes huma.API, sandboxes api.Sandboxes) {
	type file struct {
		Name string `path:"name"`
		File string `path:"file"`
		Upload
	}
	route(routes, http.MethodPost, "/sandboxes", "Create a sandbox",
		func(ctx context.Context, in *struct{ Body contracts.NewSandbox }) (contracts.Sandbox, error) {
			return sandboxes.CreateSandbox(ctx, in.Body)
		})
	route(routes, http.MethodGet, "/sandboxes", "List sandboxes",
		func(ctx context.Context, _ *struct{}) ([]contracts.Sandbox, error) {
			return sandboxes.ListSandboxes(ctx)
		})
	deleteRoute(routes, "/sandboxes/{name}", "Remove a sandbox", func(ctx context.Context, in *byName) error {
		return sandboxes.RemoveSandbox(ctx, in.Name)
	})
	route(routes, http.MethodGet, "/sandboxes/{name}/files", "List sandbox files",
		func(ctx context.Context, in *byName) ([]contracts.SandboxFile, error) {
			return sandboxes.ListSandboxFiles(ctx, in.Name)
		})
	route(routes, http.MethodPut, "/sandboxes/{name}/files/{file}", "Upload a sandbox file",
		func(ctx context.Context, in *file) (contracts.SandboxFile, error) {
			return sandboxes.PutSandboxFile(ctx, in.Name, in.File, in.content, in.size)
		})
	deleteRoute(routes, "/sandboxes/{name}/files/{file}", "Remove a sandbox file",
		func(ctx context.Context, in *file) error {
			return sandboxes.RemoveSandboxFile(ctx, in.Name, in.File)
		})
}
