package connectortest

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/scd2"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// RunHistory has the cases for scd2 over a sink that can upsert, and its source.
func RunHistory(t *testing.T, newTarget func(*testing.T) Changing) {
	for name, test := range map[string]func(*testing.T, Changing){
		"night after night":        historyNightAfterNight,
		"values are as stored":     historyComparesStoredValues,
		"closing keeps all values": closingKeepsEveryValue,
		"interrupted loads":        interruptedHistoryLoads,
		"overtaken loads":          overtakenHistoryLoads,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTarget(t)) })
	}
}

// History is an scd2 load by id, on a day of January 2024 that has two digits. A column `changed` is its changed_at.
func (c Changing) History(t Tester, day, ddl string, chunks ...string) *Load {
	t.Helper()
	request := NewRequest(contracts.Read{}, Scratch(t))
	if c.Reader.Adjust != nil {
		c.Reader.Adjust(&request)
	}
	tg := c.Target
	isPlain := c.Write.Path != "" && c.Write.Format == ""
	tg.Sink = &scd2.Sink{
		Sink: c.Sink, Source: c.Reader.Source, Request: request, Rewrites: isPlain, RunDate: "2024-01-" + day,
	}
	l := NewLoad(t, tg, contracts.SCD2, ddl, chunks...)
	l.Write.Key = []string{"id"}
	if l.Schema.Index("changed") >= 0 {
		l.Write.ChangedAt = "changed"
	}
	return l
}

// HistorySink is the sink of a load from History.
func (l *Load) HistorySink() *scd2.Sink { return l.Target.Sink.(*scd2.Sink) }

// ExpectHistory compares the table, in which the rows are separated by commas and their cells by spaces. The dates of
// January 2024 are only their days, and NULL is a dash.
func (c Changing) ExpectHistory(t Tester, columns, want string) {
	t.Helper()
	rows := c.Ask(t, "SELECT "+columns+", valid_from, valid_to FROM t ORDER BY id, valid_from")
	got := strings.NewReplacer("2024-01-", "", "T00:00:00Z", "", "\t", " ", "\n", ", ", `\N`, "-").Replace(rows)
	if got != want {
		t.Fatalf("the history is\n     %s\nwant %s", got, want)
	}
}

// onlyTheTable allows for a sidecar that lies beside it.
var onlyTheTable = regexp.MustCompile(`^(_millrace.cursors\n)?t$`)

func (c Changing) expectNoStaging(t Tester) {
	t.Helper()
	listed, err := c.List(t.Context())
	Must(t, err)
	if !onlyTheTable.MatchString(listed) {
		t.Fatalf("the system holds %q", listed)
	}
}

func historyNightAfterNight(t *testing.T, c Changing) {
	const ddl = "id int, v string, " + contracts.MarkColumn + " tinyint"
	ExpectOutcome(t, c.History(t, "01", ddl, "VALUES (1, 'a', 0), (2, NULL, 0)", "VALUES (3, 'c', 0), (9, 'x', 1)").Run(),
		contracts.WriteOutcome{Created: true, Added: 3})
	ExpectOutcome(t, c.History(t, "03", ddl, "VALUES (1, 'a', 0), (2, 'b', 0), (3, NULL, 2)").Run(),
		contracts.WriteOutcome{Added: 3, Removed: 2, Updated: 2})
	ExpectOutcome(t, c.History(t, "04", ddl).Run(), contracts.WriteOutcome{})
	c.ExpectHistory(t, "id, v", "1 a 01 -, 2 - 01 03, 2 b 03 -, 3 c 01 03")

	c.History(t, "02", ddl, "VALUES (1, 'late', 0), (2, 'b', 0)").Run()
	c.History(t, "05", "id bigint, v string, n int", "VALUES (1, 'a', NULL), (2, 'b', 7), (3, 'c', NULL)").Run()
	c.ExpectHistory(t, "id, v, n",
		"1 a - 01 02, 1 late - 02 03, 1 a - 03 -, 2 - - 01 02, 2 b - 02 05, 2 b 7 05 -, 3 c - 01 03, 3 c - 05 -")
	c.expectNoStaging(t)

	// The memory of day 3 is that of a history which is gone.
	Must(t, c.Drop(t.Context()))
	c.History(t, "02", ddl, "VALUES (1, 'anew', 0)").Run()
	c.ExpectHistory(t, "id, v", "1 anew 02 -")
}

func historyComparesStoredValues(t *testing.T, c Changing) {
	load := func(day, ddl, values string) contracts.WriteOutcome {
		l := c.History(t, day, "id int, changed timestamp, "+ddl, "SELECT 1, '2024-01-"+day+" 10:00:00.25+00', "+values)
		l.Timezone = "Asia/Tokyo"
		return l.Run()
	}
	const others = ", f float, wall timestamp_ntz, bytes binary, yes boolean"
	const theirValues = `, 0.1, '2024-03-31 02:30:00', '\xFF'::BLOB, true`
	load("01", "n bigint, price decimal(9,2), day date, code string"+others, "1, 2.50, '2024-01-01', '7'"+theirValues)
	same := load("02", "n int, price decimal(5,1), day string, code int"+others, "1, 2.5, '2024-01-01', 7"+theirValues)
	ExpectOutcome(t, same, contracts.WriteOutcome{})
	finer := load("03", "n int, price decimal(9,3), day date, code int"+others, "1, 2.501, '2024-01-01', 7"+theirValues)
	ExpectOutcome(t, finer, contracts.WriteOutcome{Added: 2, Removed: 1, Updated: 1})
	c.Expect(t, "SELECT count(*), count(valid_to), count(DISTINCT wall), count(DISTINCT f), min(code) FROM t "+
		"WHERE changed = valid_from", "2\t1\t1\t1\t7")
}

// closingKeepsEveryValue loads the first day again after its versions were read, closed and written back.
func closingKeepsEveryValue(t *testing.T, c Changing) {
	ddl, selectList := c.storedColumns(t, edgeDDL)
	load := func(day string) contracts.WriteOutcome {
		rows := strings.Join(edgeLoads(), " UNION ALL ")
		l := c.History(t, day, ddl+", night int", "SELECT "+selectList+", "+day+" FROM ("+rows+")")
		l.Timezone = "Europe/Berlin"
		return l.Run()
	}
	load("01")
	ExpectOutcome(t, load("02"), contracts.WriteOutcome{Added: 6, Removed: 3, Updated: 3})
	ExpectOutcome(t, load("01"), contracts.WriteOutcome{})
}

var errKilled = errors.New("killed")

// killedInPublish dies just before the rows show, or just after.
type killedInPublish struct {
	connector.Sink
	after bool
}

func (k killedInPublish) Publish(
	ctx context.Context, load connector.Load, sealed connector.State, parts []connector.Part,
) (_ contracts.WriteOutcome, err error) {
	if k.after {
		_, err = k.Sink.Publish(ctx, load, sealed, parts)
	}
	return contracts.WriteOutcome{}, errors.Join(errKilled, err)
}

// interruptedHistoryLoads shows by a late row whether the memory has the idle sighting of a load that was killed.
func interruptedHistoryLoads(t *testing.T, c Changing) {
	const ddl = "id int, v string"
	c.History(t, "01", ddl, "VALUES (1, 'a'), (2, 'a'), (3, 'a')").Run()
	killed := func(after bool, rows string) *Load {
		l := c.History(t, "03", ddl, rows)
		Must(t, l.UpToPublish())
		l.HistorySink().Sink = killedInPublish{Sink: c.Sink, after: after}
		if _, err := l.Publish(); !errors.Is(err, errKilled) {
			t.Fatalf("the publish ended with %v", err)
		}
		l.HistorySink().Sink = c.Sink
		return l
	}
	Must(t, killed(false, "VALUES (1, 'a'), (7, 'new')").Discard())
	repeated := killed(false, "VALUES (2, 'a'), (8, 'new')")
	for range 2 {
		outcome, err := repeated.Publish()
		Must(t, err)
		ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1})
	}
	Must(t, repeated.Discard())
	abandoned := killed(true, "VALUES (3, 'a'), (9, 'new')")
	c.History(t, "02", ddl, "VALUES (1, 'b'), (2, 'b'), (3, 'b')").Run()
	outcome, err := abandoned.Publish()
	Must(t, errors.Join(err, abandoned.Discard()))
	ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1})
	c.ExpectHistory(t, "id, v", "1 a 01 02, 1 b 02 -, 2 a 01 02, 2 b 02 03, 2 a 03 -, 3 a 01 02, 3 b 02 03, 3 a 03 -, "+
		"8 new 03 -, 9 new 03 -")
	c.expectNoStaging(t)
}

// beforeSeal lets another load come between the reading of the history and all that follows.
type beforeSeal struct {
	connector.Sink
	other *Load
}

func (b *beforeSeal) Seal(
	ctx context.Context, load connector.Load, prepared connector.State, parts []connector.Part,
) (connector.State, error) {
	if b.other != nil {
		b.other.Run()
		b.other = nil
	}
	return b.Sink.Seal(ctx, load, prepared, parts)
}

func overtakenHistoryLoads(t *testing.T, c Changing) {
	const ddl = "id int, v string"
	c.History(t, "01", ddl, "VALUES (1, 'a')").Run()
	l := c.History(t, "02", ddl, "VALUES (1, 'b')")
	l.HistorySink().Sink = &beforeSeal{Sink: c.Sink, other: c.History(t, "03", ddl, "VALUES (1, 'c')")}
	err := l.UpToPublish()
	if retryable.Is(err) { // A plain lake table notices at once.
		err = l.Seal()
	}
	Must(t, err)
	for range 2 {
		Must(t, connector.Hold(l.context(), c.Sink, func(ctx context.Context) error {
			_, err := l.Target.Sink.Publish(ctx, l.Call(), l.sealed, l.Parts)
			return err
		}))
	}
	Must(t, l.Discard())
	c.ExpectHistory(t, "id, v", "1 a 01 02, 1 b 02 03, 1 c 03 -")
	c.expectNoStaging(t)
}
