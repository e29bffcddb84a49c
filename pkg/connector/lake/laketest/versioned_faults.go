package laketest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
)

// sweep is a load that is tried again and again on the same table, with a fault at one point after another.
type sweep struct {
	Versioned
	load    *connectortest.Load
	outcome contracts.WriteOutcome
	// before has the connection's files, and versions the number of its commits.
	before   map[string]string
	versions int
	want     string
}

// sweeps visits a load that creates the table, and one that replaces a part of it.
func (v Versioned) sweeps(visit func(sweep)) {
	const rows = "VALUES (3, 'b'), (4, 'c')"
	visit(sweep{
		Versioned: v, load: v.Load(contracts.Append, faultColumns, "k", rows),
		outcome: contracts.WriteOutcome{Created: true, Added: 2}, want: "3b 4c",
	})
	v.must(v.Store.DeleteFolder(v.Context(), "t"))
	v.Load(contracts.Append, faultColumns, "k", "VALUES (1, 'a'), (2, 'b')").Run()
	visit(sweep{
		Versioned: v, load: v.Load(contracts.OverwritePartitions, faultColumns, "k", rows),
		outcome: contracts.WriteOutcome{Added: 2, Removed: 1}, before: contents(v.Lake), versions: 1, want: "1a 3b 4c",
	})
}

// eachPoint tries a new load on the table as it was, until one meets no fault.
func (s sweep) eachPoint(try func(point int64) (metFault bool)) {
	const fewestPoints = 10
	for point := int64(1); ; point++ {
		s.must(s.Store.DeleteFolder(s.Context(), "t"))
		restore(s.Lake, s.before)
		s.load.ID = fmt.Sprint("load_", point)
		if try(point) {
			continue
		}
		if point < fewestPoints {
			s.Fatalf("the load passed only %d points", point)
		}
		s.load.Target.Expect(s, "SELECT string_agg(n || k, ' ' ORDER BY n) FROM t", s.want)
		return
	}
}

// expectEnd wants the load committed once or not at all, as its sidecar says, and nothing else left of it.
func (s sweep) expectEnd(isPublished bool) {
	s.Helper()
	want := s.versions
	if isPublished {
		want++
	}
	if got := s.Versions(); got != want || s.published(s.load) != isPublished {
		s.Fatalf("%s: the table has %d versions, want %d, and the sidecar says %t", s.load.ID, got, want, !isPublished)
	}
	s.ExpectNoLitter()
}

func (s sweep) publish() error {
	outcome, err := s.load.Publish()
	if err == nil && fmt.Sprint(outcome) != fmt.Sprint(s.outcome) {
		s.Fatalf("%s: the outcome is %+v, want %+v", s.load.ID, outcome, s.outcome)
	}
	return err
}

// killedLoadsEndWholeOrNotAtAll kills each phase at each point. Then it repeats the phase, or gives the load up.
func killedLoadsEndWholeOrNotAtAll(_ *testing.T, v Versioned) {
	v.sweeps(func(s sweep) {
		phases := []func() error{s.load.Prepare, s.load.Stage, s.load.Seal, s.publish}
		for _, repeats := range []bool{true, false} {
			s.eachPoint(func(point int64) bool {
				left := phases
				err := whileDying(s.Lake, s.load, point, func() error {
					for ; len(left) > 0; left = left[1:] {
						if err := left[0](); err != nil {
							return err
						}
					}
					return nil
				})
				for i := 0; repeats && i < len(left); i++ {
					s.must(left[i]())
				}
				s.must(s.load.Discard())
				s.expectEnd(repeats || err == nil || s.published(s.load))
				return err != nil
			})
		}
	})
}

// killedDiscardsAreRepeated discards a load that was sealed twice, so that it has files to delete and perhaps to keep.
func killedDiscardsAreRepeated(_ *testing.T, v Versioned) {
	v.sweeps(func(s sweep) {
		for _, publishes := range []bool{false, true} {
			s.eachPoint(func(point int64) bool {
				s.must(errors.Join(s.load.UpToPublish(), s.load.Seal()))
				if publishes {
					s.must(s.publish())
				}
				err := whileDying(s.Lake, s.load, point, s.load.Discard)
				s.must(s.load.Discard())
				s.expectEnd(publishes)
				if err == nil && !publishes {
					s.load.Run() // Its rows are checked last.
				}
				return err != nil
			})
		}
	})
}

// frozenLoadsDoNoHarm discards a load while its process sleeps at each point. What the sidecar says then must stand.
func frozenLoadsDoNoHarm(_ *testing.T, v Versioned) {
	v.sweeps(func(s sweep) {
		s.eachPoint(func(point int64) (froze bool) {
			s.must(s.load.Prepare())
			awake := *s.load
			isPublished := true
			s.load.Target.Sink = lake.NewSink(Freezing(s.Store, point, func() {
				froze = true
				s.must(awake.Discard())
				isPublished = s.published(&awake)
			}), nil)
			err := s.load.Seal()
			if err == nil {
				err = s.publish()
				if err != nil && !errors.Is(err, connector.ErrUnchanged) {
					s.Fatalf("%s: the publish leaves the table in doubt: %v", s.load.ID, err)
				}
			}
			s.load.Target.Sink = awake.Target.Sink
			if isPublished != (err == nil) || err != nil && !strings.Contains(err.Error(), "given up") {
				s.Fatalf("%s: published is %t, and the load ended with %v", s.load.ID, isPublished, err)
			}
			if !froze {
				s.must(s.load.Discard())
			}
			s.expectEnd(isPublished)
			return froze
		})
	})
}
