package scd2

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// listedBytes is about how long the lists of a few keys may be in a database's SQL. Beside its value, each takes the
// column's name and testBytes.
const (
	listedBytes = 24 << 10
	testBytes   = 12
)

// narrowing returns a condition for the stored versions that the load may touch: those of its keys that had not ended
// before its first sighting.
func (w *sealer) narrowing(ctx context.Context) (*contracts.Condition, error) {
	if w.Rewrites {
		return nil, nil
	}
	session, err := duck.Open(ctx, w.bounds(w.chunks))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	recent, err := w.notEnded(ctx, session, w.stored[w.stored.Index(contracts.ValidToColumn)])
	if err != nil {
		return nil, err
	}
	conditions := []*contracts.Condition{recent}
	for _, name := range w.load.Write.Key {
		among, err := w.amongKeys(ctx, session, w.stored[w.stored.Index(name)])
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, among)
	}
	return contracts.AllOf(conditions...), nil
}

func (w *sealer) notEnded(
	ctx context.Context, session *duck.Session, end contracts.Column,
) (*contracts.Condition, error) {
	if !IsTime(end.Type) {
		return nil, nil
	}
	first := cast(w.runDate(), end.Type)
	if name := w.load.Write.ChangedAt; name != "" {
		first = fmt.Sprintf("least(%s, (SELECT %s FROM %s))",
			first, cast("min("+duck.Ident(name)+")", end.Type), fit.Scan(w.chunks...))
	}
	notBefore := &contracts.Condition{Operator: contracts.GreaterOrEqual, Column: end.Name}
	err := session.QueryRowContext(ctx, "SELECT CAST("+first+" AS VARCHAR)").Scan(&notBefore.Value)
	return contracts.AnyOf(&contracts.Condition{Operator: contracts.IsNull, Column: end.Name}, notBefore), err
}

// amongKeys lists the load's values of a column of the key if they are few, and else gives their range.
func (w *sealer) amongKeys(
	ctx context.Context, session *duck.Session, stored contracts.Column,
) (*contracts.Condition, error) {
	loaded := w.load.Schema[w.load.Schema.Index(stored.Name)]
	kind := stored.Type.Kind
	areIntegers := drift.Integer(loaded.Type) && drift.Integer(stored.Type)
	if !areIntegers && (loaded.Type.Kind != kind || kind != contracts.String && kind != contracts.Date) {
		return nil, nil
	}
	test := func(operator contracts.Operator, value string) *contracts.Condition {
		return &contracts.Condition{Operator: operator, Column: stored.Name, Value: value}
	}
	key := w.inForm(respellings, loaded, duck.Ident(loaded.Name))
	rows := fit.Scan(w.chunks...)
	const describe = "SELECT count(%[1]s) < count(*), CAST(min(%[1]s) AS VARCHAR), CAST(max(%[1]s) AS VARCHAR), " +
		"approx_count_distinct(%[1]s), coalesce(max(strlen(CAST(%[1]s AS VARCHAR))), 0) FROM %[2]s"
	var hasNull bool
	var least, greatest sql.NullString
	var distinct, longest int
	err := session.QueryRowContext(ctx, fmt.Sprintf(describe, key, rows)).
		Scan(&hasNull, &least, &greatest, &distinct, &longest)
	if err != nil {
		return nil, err
	}
	var tests []*contracts.Condition
	if hasNull {
		tests = append(tests, test(contracts.IsNull, ""))
	}
	if distinct*(longest+len(loaded.Name)+testBytes) > listedBytes/len(w.load.Write.Key) {
		between := contracts.AllOf(test(contracts.GreaterOrEqual, least.String), test(contracts.LessOrEqual, greatest.String))
		return contracts.AnyOf(append(tests, between)...), nil
	}
	values, err := column[string](ctx, session,
		fmt.Sprintf("SELECT DISTINCT CAST(%[1]s AS VARCHAR) FROM %[2]s WHERE %[1]s IS NOT NULL", key, rows))
	for _, value := range values {
		tests = append(tests, test(contracts.Equal, value))
	}
	return contracts.AnyOf(tests...), err
}
