package vector_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

func ones(rows int) table {
	return table{rows: rows, batch: vector.Size, columns: []column{numbers("n", contracts.Of(contracts.BigInt), []*int64{new(int64(1))})}}
}

func TestTablesAreScannedAnewEachTime(t *testing.T) {
	f := newFixture(t)
	small := f.Offer(ones(3))
	large := f.Offer(ones(vector.Size + 1))
	got, err := f.text("SELECT [(SELECT count(*) FROM " + large + "), (SELECT sum(a.n + b.n) FROM " + small + " a, " + small + " b)]")
	if err != nil || got != "[2049, 18]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestATableIsUnknownToOtherBridges(t *testing.T) {
	from := newFixture(t).Offer(ones(1))
	if _, err := newFixture(t).text("FROM " + from); err == nil || !strings.Contains(err.Error(), "no such input") {
		t.Errorf("got %v", err)
	}
}

func TestCopyKeepsTheOrderOfAParallelQueryAndCountsItsRows(t *testing.T) {
	const total = 300_000 // more than one row group, so that several threads scan
	f := newFixture(t)
	if _, err := f.session.ExecContext(t.Context(), "CREATE TABLE t AS FROM range(300000)"); err != nil {
		t.Fatal(err)
	}
	var next int64
	rows, err := f.Copy(t.Context(), "FROM t", f.unused, func(vectors []vector.Vector, rows int) error {
		if rows > vector.Size {
			return errors.New("a vector is too long")
		}
		for _, value := range vector.Values[int64](&vectors[0], rows) {
			if value != next {
				return errors.New("a row is out of order")
			}
			next++
		}
		return nil
	})
	if err != nil || rows != total || next != total {
		t.Errorf("counted %d rows and saw %d: %v", rows, next, errors.Join(err, f.Failure()))
	}
}

func TestAFailingCallbackEndsOnlyItsQuery(t *testing.T) {
	broken := errors.New("it broke")
	failures := map[string]func() error{
		"error": func() error { return broken },
		"panic": func() error { panic(broken) },
	}
	callbacks := map[string]func(f fixture, fail func() error) error{
		"fill": func(f fixture, fail func() error) error {
			failing := ones(3 * vector.Size)
			failing.beforeFill = func(row int) error {
				if row == 0 {
					return nil
				}
				return fail()
			}
			_, err := f.text("SELECT sum(n) FROM " + f.Offer(failing))
			return err
		},
		"sink": func(f fixture, fail func() error) error {
			_, err := f.Copy(f.ctx, "FROM range(5000)", f.unused, func([]vector.Vector, int) error { return fail() })
			return err
		},
	}
	f := newFixture(t)
	for callback, run := range callbacks {
		for failure, fail := range failures {
			if run(f, fail) == nil {
				t.Errorf("%s in %s: the query succeeded", failure, callback)
			}
			if err := f.Failure(); !errors.Is(err, broken) {
				t.Errorf("%s in %s: the failure is %v", failure, callback, err)
			}
			got, err := collect(f, "FROM "+f.Offer(ones(2)), itself[int64])
			if err := errors.Join(err, f.Failure()); err != nil || len(got) != 2 {
				t.Errorf("%s in %s: the next query gave %d rows, %v", failure, callback, len(got), err)
			}
		}
	}
}
