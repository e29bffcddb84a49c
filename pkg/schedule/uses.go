package schedule

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/secret"
)

var _ api.JobUpkeep = (*Service)(nil)

// useFinder reports whether a step uses a thing, and may add details to the use.
type useFinder func(file *jobfile.File, step int, use *contracts.Use) (bool, error)

// Uses implements api.JobUpkeep.
func (s *Service) Uses(ctx context.Context, query contracts.UseQuery) ([]contracts.Use, error) {
	find, err := s.useFinder(ctx, query)
	if err != nil {
		return nil, err
	}
	all, err := s.storedJobs(ctx)
	if err != nil {
		return nil, err
	}
	uses := []contracts.Use{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		c, err := s.content(ctx, all[name].Latest)
		if err != nil {
			return nil, err
		}
		file, err := c.parse(nil, "")
		if err != nil {
			continue // a job that this release refuses cannot run, so it uses nothing
		}
		for i, step := range file.Job.Steps {
			use := contracts.Use{Job: name, Active: all[name].Active, Step: step.Name, Kind: step.Kind()}
			found, err := find(file, i, &use)
			if err != nil {
				return nil, err
			}
			if found {
				uses = append(uses, use)
			}
		}
	}
	return uses, nil
}

func (s *Service) useFinder(ctx context.Context, query contracts.UseQuery) (useFinder, error) {
	switch query {
	case contracts.UseQuery{}:
	case contracts.UseQuery{Connection: query.Connection}:
		return func(file *jobfile.File, step int, _ *contracts.Use) (bool, error) {
			named := file.Job.Steps[step].Connection()
			return contracts.ConnectionKey(named) == contracts.ConnectionKey(query.Connection), nil
		}, nil
	case contracts.UseQuery{Secret: query.Secret}:
		return func(file *jobfile.File, step int, _ *contracts.Use) (bool, error) {
			isWanted := func(name string) bool { return secret.Variable(name) == secret.Variable(query.Secret) }
			return slices.ContainsFunc(secret.NamedBy(file.Job.Steps[step]), isWanted), nil
		}, nil
	case contracts.UseQuery{Sandbox: query.Sandbox, File: query.File}:
		return s.sandboxUseFinder(ctx, query)
	}
	return nil, refusal.Invalidf("name one sandbox, connection or secret")
}

func (s *Service) sandboxUseFinder(ctx context.Context, query contracts.UseQuery) (useFinder, error) {
	listed, err := sandbox.Sandboxes{Store: s.store()}.ListSandboxFiles(ctx, query.Sandbox)
	files := make([]contracts.NamedObject, len(listed))
	for i, file := range listed {
		files[i].Name = file.Name
	}
	return func(file *jobfile.File, step int, use *contracts.Use) (bool, error) {
		read := file.Job.Steps[step].Read
		if read == nil || !strings.HasPrefix(read.Sandbox, query.Sandbox+"/") {
			return false, nil
		}
		glob, dated, err := file.FileOfAnyDate(step)
		if err != nil || query.File == "" {
			return true, err
		}
		_, glob, _ = strings.Cut(glob, "/")
		matches := locate.Among(files, strings.TrimLeft(glob, "/"))
		if !slices.ContainsFunc(matches, func(match contracts.NamedObject) bool { return match.Name == query.File }) {
			return false, nil
		}
		use.Dated = dated
		use.OtherFiles = len(matches) - 1
		describeLoad(ctx, file, step, use)
		return true, nil
	}, err
}

// describeLoad tells how a read's rows reach their targets.
func describeLoad(ctx context.Context, file *jobfile.File, step int, use *contracts.Use) {
	if incremental := file.Job.Steps[step].Read.Incremental; incremental != nil {
		use.Incremental = "rows"
		if incremental.Cursor == "" {
			use.Incremental = "files"
		}
	}
	steps, err := plan.Resolve(ctx, file, nil, time.Now())
	if err != nil {
		return // such a job fails before any write
	}
	for _, write := range steps.WritesFedBy(step) {
		use.Modes = append(use.Modes, file.Job.Steps[write].Write.Mode)
	}
}
