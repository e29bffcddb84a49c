package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A claim is a user lock, which lasts until its session ends or takes another claim. Those who stage a load's chunks
// also hold one of its seats each, by which a publisher finds them: only an administrator can list all user locks.
const seats = 64

// silentSeconds is how long the holder of a lock may send nothing before it counts as paused or gone.
const silentSeconds = 3

// receivingStates are those of a LOAD DATA that waits for rows, in MySQL's and MariaDB's words.
var receivingStates = []string{"Receiving from client", "Reading from net", "Reading file"}

// lockName is an SQL constant. A name has at most 64 characters.
func lockName(load, role string, number int) string {
	digest := sha256.Sum256([]byte(load))
	return fmt.Sprintf("'millrace_%x_%s%d'", digest[:10], role, number)
}

// Displace also takes the claim, so that it covers the statements before and after the transaction.
func (w *writer) Displace(ctx context.Context, claim sqlsink.Claim) error {
	if err := w.release(ctx); err != nil {
		return err
	}
	if err := w.take(ctx, lockName(claim.Load, "part", claim.Part)); err != nil {
		return err
	}
	names := make([]string, seats)
	for i := range names {
		names[i] = lockName(claim.Load, "seat", i)
	}
	if claim.Part != sqlsink.WholeLoad { // OR stops at the first seat that is free.
		return w.exec(ctx, "DO GET_LOCK("+strings.Join(names, ", 0) OR GET_LOCK(")+", 0)")
	}
	holders, err := w.texts(ctx, "SELECT IS_USED_LOCK("+strings.Join(names, "), IS_USED_LOCK(")+")")
	if err != nil {
		return err
	}
	for i, holder := range holders[0] {
		if holder == "" {
			continue
		}
		if err := w.take(ctx, names[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) release(ctx context.Context) error {
	if !w.claims {
		return nil
	}
	return w.exec(ctx, "DO RELEASE_ALL_LOCKS()")
}

// take waits for a user lock. It ends the session that has it, if that one's client has gone silent.
func (w *writer) take(ctx context.Context, name string) error {
	w.claims = true
	silent := 0
	for range lockSeconds {
		answer, err := w.texts(ctx, "SELECT GET_LOCK("+name+", 1), IS_USED_LOCK("+name+")")
		if err != nil || answer[0][0] == "1" {
			return err
		}
		holder := answer[0][1]
		process, err := w.process(ctx, holder)
		if err != nil {
			return err
		}
		silent++
		if process == nil || process[processCommand] != "Sleep" && !slices.Contains(receivingStates, process[processState]) {
			silent = 0
		}
		if silent < silentSeconds {
			continue
		}
		if err := w.exec(ctx, "KILL "+holder); err != nil && numberOf(err) != unknownThread {
			return err
		}
	}
	return retryable.Mark(fmt.Errorf("an earlier attempt of this load is still at work in MySQL after %d seconds; "+
		"look for it in SHOW PROCESSLIST", lockSeconds))
}
