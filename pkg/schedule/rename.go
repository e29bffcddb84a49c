package schedule

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A job is kept under its first name for good, and so are its versions, backfills, cursors and published dates.
// A rename therefore moves none of those. It makes the new name lead to that key, and then saves a version with the
// new name, so it takes effect whole or not at all. Only the names that old runs show are changed afterwards.

// runsRenamedAtOnce bounds the writes of a rename, as a job may have many runs.
const runsRenamedAtOnce = 16

func (j job) key() string { return cmp.Or(j.FirstName, j.Name) }

// setName gives a job's record a name, which may be the one that it has.
func (j *job) setName(name, key string) {
	if j.exists() && j.Name != name && !slices.Contains(j.FormerNames, j.Name) {
		j.FormerNames = append(j.FormerNames, j.Name)
	}
	j.Name = name
	j.FirstName = ""
	if key != name {
		j.FirstName = key
	}
}

// storedJobs returns the jobs by their present names.
func (s *Service) storedJobs(ctx context.Context) (map[string]job, error) {
	byKey, err := s.allJobs.All(ctx)
	byName := make(map[string]job, len(byKey))
	for _, j := range byKey {
		byName[j.Name] = j
	}
	return byName, err
}

// withFormerNames lets jobs be found by the names that they have had, which still count in `after`.
func withFormerNames(byName map[string]job) map[string]job {
	all := maps.Clone(byName)
	for _, j := range byName {
		for _, former := range j.FormerNames {
			all[former] = j
		}
	}
	return all
}

// record returns the record that a name leads to, which may be that of a job with another name by now.
func (s *Service) record(ctx context.Context, name string) (j job, key string, err error) {
	if key, err = s.runs.State.JobKey(ctx, name); err != nil {
		return j, key, err
	}
	j, _, err = s.jobs.Get(ctx, key)
	return j, key, err
}

// nameBeforeSave is the name of the job that a save adds a version to. A rename that has been done may be repeated.
func (s *Service) nameBeforeSave(ctx context.Context, name, renameFrom string) (string, error) {
	target, targetKey, err := s.record(ctx, name)
	if err != nil {
		return "", err
	}
	if renameFrom == "" {
		if target.exists() && target.Name != name {
			return "", nameTaken(name, target)
		}
		return name, nil
	}
	renamed, key, err := s.record(ctx, renameFrom)
	switch {
	case err != nil:
		return "", err
	case target.exists() && targetKey != key:
		return "", nameTaken(name, target)
	case renamed.exists() && renamed.Name == name:
		return name, nil
	}
	if _, err := s.job(ctx, renameFrom); err != nil {
		return "", err
	}
	if err := s.checkNoRunGoing(ctx, renamed); err != nil {
		return "", err
	}
	return renameFrom, s.checkNoBackfill(ctx, renameFrom)
}

func nameTaken(name string, owner job) error {
	if owner.Name == name {
		return refusal.Conflictf("another job is named %s; choose another name", name)
	}
	return refusal.Conflictf("%s is a former name of the job %s, which keeps its runs and cursors; "+
		"save it as %[2]s, or choose another name", name, owner.Name)
}

// giveName makes a name lead to a job, unless it leads to another that exists.
func (s *Service) giveName(ctx context.Context, name string, j job) error {
	owner, ownerKey, err := s.record(ctx, name)
	if err != nil {
		return err
	}
	if owner.exists() && ownerKey != j.key() {
		return nameTaken(name, owner)
	}
	err = s.runs.State.NameJob(ctx, name, j.key(), ownerKey)
	if errors.Is(err, records.ErrConflict) {
		return refusal.Conflictf("another job has just been named %s; choose another name", name)
	}
	return err
}

// renameRuns gives a job's present name to the runs that have a former one. Every save does so, which finishes a
// rename that was cut short.
func (s *Service) renameRuns(ctx context.Context, j job) error {
	for _, former := range j.FormerNames {
		if former == j.Name {
			continue
		}
		ids, err := s.history.RunsOf(ctx, former)
		if err != nil {
			return err
		}
		writes := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(runsRenamedAtOnce)
		for _, id := range ids {
			writes.Go(func() error { return s.renameRun(ctx, id, j.Name) })
		}
		if err := writes.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) renameRun(ctx context.Context, id, name string) error {
	for {
		run, revision, err := s.runs.State.Run(ctx, id)
		if errors.Is(err, records.ErrNoRun) { // it has just expired
			return nil
		}
		if err != nil {
			return err
		}
		run.FirstName = run.JobKey()
		run.Job = name
		if err := s.runs.State.SaveRun(ctx, run, revision); !errors.Is(err, records.ErrConflict) {
			return err
		}
	}
}
