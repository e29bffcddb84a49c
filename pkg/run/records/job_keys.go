package records

import (
	"cmp"
	"context"

	"github.com/millrace-etl/millrace/contracts"
)

// jobName is the record of a name that a job was given by a rename. It is never erased, so that a job file or an
// `after` with any name that the job has had leads to the same cursors and dates.
type jobName struct {
	Format int    `json:"format"`
	Key    string `json:"key"`
}

func (s *State) jobNames() *Table[jobName] { return KeptTable[jobName](s, "jobname.") }

// JobKey returns what the job of a name is kept under, as in contracts.Run.JobKey.
func (s *State) JobKey(ctx context.Context, name string) (string, error) {
	found, _, err := s.jobNames().Get(ctx, name)
	return cmp.Or(found.Key, name), err
}

// NameJob makes a name lead to a key. It fails with ErrConflict unless the name leads to that key or to the former one.
func (s *State) NameJob(ctx context.Context, name, key, former string) error {
	_, err := s.jobNames().Update(ctx, name, func(found *jobName) error {
		if current := cmp.Or(found.Key, name); current != former && current != key {
			return ErrConflict
		}
		*found = jobName{Format: contracts.Format, Key: key}
		return nil
	})
	return err
}

// FindFirstName sets a new run's FirstName.
func (s *State) FindFirstName(ctx context.Context, run *contracts.Run) error {
	key, err := s.JobKey(ctx, run.Job)
	if key != run.Job {
		run.FirstName = key
	}
	return err
}
