package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

func addDrafts(routes huma.API, drafts api.Drafts) {
	type draft struct{ Body contracts.Draft }
	type file struct {
		Name    string   `path:"name"`
		File    string   `path:"file"`
		Options []string `query:"option,explode" doc:"An option of a read step, as KEY=VALUE"`
	}
	route(routes, http.MethodPost, "/preview", "Preview a job",
		func(ctx context.Context, in *draft) (contracts.Preview, error) {
			return drafts.Preview(ctx, in.Body)
		})
	route(routes, http.MethodPost, "/validate", "Validate a job",
		func(ctx context.Context, in *draft) (contracts.Validation, error) {
			return drafts.Validate(ctx, in.Body)
		})
	route(routes, http.MethodGet, "/sandboxes/{name}/files/{file}/sample", "Sample a sandbox file",
		func(ctx context.Context, in *file) (contracts.StepPreview, error) {
			return drafts.SampleSandboxFile(ctx, in.Name, in.File, in.Options)
		})
	streamRoute(routes, http.MethodPost, "/query", "Query sandbox files",
		func(ctx context.Context, in *struct{ Body contracts.DraftQuery }) (io.ReadCloser, error) {
			return drafts.Query(ctx, in.Body)
		})
}
