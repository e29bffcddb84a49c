package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

// A server goes on with the run of a command that is killed. So that typing the command again does not load the rows
// twice, it keeps its run's id in a file until it has printed the summary. The next command that finds the file, and
// no live command holding it, submits under the same id and so gets the same run.

// unreportedRun is such a file. Its zero value stands for none.
type unreportedRun struct {
	id   string
	lock *flock.Flock
	// inherited says that a killed command left it.
	inherited bool
}

// claimUnreported takes or makes the file of a submission whose files are still the local ones.
func claimUnreported(c call, submission contracts.Submission) (run unreportedRun, err error) {
	cache, err := os.UserCacheDir()
	if err != nil { // A command without a home, as in many containers, has nowhere to keep it.
		return run, nil
	}
	folder := filepath.Join(cache, "millrace", "unreported")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return run, err
	}
	asked, _ := json.Marshal(submission) // It holds nothing that cannot be encoded.
	key := sha256.Sum256(fmt.Appendf(asked, "%q %q %q", c.settings.Server, c.settings.NATS.URLs, c.settings.DataDir))
	lock := flock.New(filepath.Join(folder, fmt.Sprintf("%.16x", key)))
	free, err := lock.TryLock()
	if err != nil || !free { // A command that is alive has it, so two runs are meant.
		return run, err
	}
	run.lock = lock
	left, err := os.ReadFile(lock.Path())
	if err != nil {
		return run, err
	}
	run.id = string(left)
	run.inherited = run.id != ""
	if run.inherited {
		return run, nil
	}
	run.id = api.RunID(time.Now(), rand.Text())
	return run, os.WriteFile(lock.Path(), []byte(run.id), 0o600)
}

// resumeUnreported gives a submission to a server its run's id. Trouble with the file does not stop the run.
func resumeUnreported(c call, job contracts.Job, submission *contracts.Submission) unreportedRun {
	if !slices.ContainsFunc(job.Steps, contracts.Step.MayAddRows) {
		return unreportedRun{}
	}
	run, err := claimUnreported(c, *submission)
	if err != nil {
		c.notef("If this command is killed, see `millrace runs ls` before typing it again: %s", err)
	}
	if run.inherited {
		c.notef("The same command ended earlier without a summary, so this one takes up its run %s", run.id)
	}
	submission.RunID = run.id
	return run
}

// reported lets the same command start a new run, once the user has seen how this one ended.
func (b backend) reported(ctx context.Context, c call, id string) {
	var err error
	if own, isOwn := b.Runs.(launch.RunService); isOwn && own.InCommand {
		err = own.Reported(ctx, id)
	}
	if lock := b.unreported.lock; lock != nil {
		err = errors.Join(os.Remove(lock.Path()), lock.Close())
	}
	if err != nil {
		c.notef("The same command may show run %s once more instead of starting another: %s", id, err)
	}
}
