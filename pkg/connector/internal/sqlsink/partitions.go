package sqlsink

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// A partition is the rows that agree in the terms of partition_by, however the database stores them.

// partitionLabel is followed, in the comment of a table that Millrace created, by a JSON list of those terms.
const partitionLabel = "partition_by: "

func (f fitting) partitionTerms() []partitionby.Term {
	return partitionby.Parse(f.load.Write.PartitionBy, f.load.Schema)
}

func (f fitting) createdComment() string {
	if len(f.load.Write.PartitionBy) == 0 {
		return connector.CreatedComment
	}
	list, _ := json.Marshal(partitionby.Texts(f.partitionTerms())) // strings always have a JSON form
	return connector.CreatedComment + "; " + partitionLabel + string(list)
}

// partitionColumns names the table's columns from which the terms are computed.
func (f fitting) partitionColumns(plan *fit.Plan) (names []string) {
	for _, term := range f.partitionTerms() {
		name := mappingOf(plan, term.Column).Target
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// checkPartitions also holds a write to the partition_by that its table was created with.
func (f fitting) checkPartitions(l layout) error {
	for _, term := range f.partitionTerms() {
		class := mappingOf(l.plan, term.Column).Into.Class
		isTime := class == fit.Date || class == fit.Instant || class == fit.WallTime
		if class == fit.Unsupported || !term.IsColumn() && !isTime {
			return fmt.Errorf("partition_by: this database takes columns of the rows, and periods of dates such as "+
				"months(day), and not %.200s; compute it as a column in the query, or use `replace_where`", term.Text)
		}
	}
	_, list, found := strings.Cut(l.table.Comment, partitionLabel)
	if !found || f.load.Write.Mode != contracts.OverwritePartitions {
		return nil
	}
	var terms []string
	if err := json.NewDecoder(strings.NewReader(list)).Decode(&terms); err != nil {
		return fmt.Errorf("the comment of %s has no JSON list after %q", f.load.Write.Table, partitionLabel)
	}
	return connector.CheckPartitions(f.load.Write, terms)
}

// partitionScopes puts the partitions of the load's rows into a work table. A period goes there as its first and its
// last moment, so that the database needs no calendar, and can use an index on the column.
func (t *transaction) partitionScopes(ctx context.Context) (scopes []string, _ error) {
	if len(t.parts) == 0 {
		return nil, nil
	}
	var values []fit.Mapping
	var key []keyPart
	for i, term := range t.partitionTerms() {
		m := mappingOf(t.plan, term.Column)
		if term.IsColumn() {
			values = append(values, m)
			key = append(key, t.keyParts([]string{m.Target})...)
			continue
		}
		first, last := periodBounds(m, term, t.load.Timezone)
		first.Target = fmt.Sprint(ownPrefix, "first", i)
		last.Target = fmt.Sprint(ownPrefix, "last", i)
		values = append(values, first, last)
		within := t.stored(m.Target) + " BETWEEN " + t.fresh(first.Target) + " AND " + t.fresh(last.Target)
		key = append(key, keyPart{stored: m.Target, fresh: first.Target, same: within})
	}
	work, err := t.fillDistinct(ctx, &fit.Plan{Options: t.plan.Options, Columns: values})
	if err != nil {
		return nil, err
	}
	matches, err := t.keyMatches(ctx, work, key)
	for _, match := range matches {
		scopes = append(scopes, work.has(match.same))
	}
	return scopes, err
}

// periodBounds returns the mappings for the first and the last value of the period in which a column's value lies.
func periodBounds(m fit.Mapping, term partitionby.Term, timezone string) (first, last fit.Mapping) {
	holder := m.Into.Holder()
	value := "CAST(" + m.SQL + " AS " + duck.TypeName(holder) + ")"
	zone := duck.Literal(cmp.Or(term.Zone, timezone, "UTC"))
	grain := term.Grain
	if holder.Kind == contracts.Date && grain == partitionby.Hour {
		grain = partitionby.Day
	}
	wall := value
	if holder.Kind == contracts.Timestamp {
		wall = "timezone(" + zone + ", " + value + ")"
	}
	start := fmt.Sprintf("CAST(date_trunc('%s', %s) AS TIMESTAMP)", grain, wall)
	next := fmt.Sprintf("(%s + INTERVAL '1 %s')", start, grain)
	switch {
	case holder.Kind != contracts.Timestamp:
	case grain == partitionby.Hour: // The clock shows one hour twice each autumn.
		start = fmt.Sprintf("(%s - to_microseconds(epoch_us(%s) - epoch_us(%s)))", value, wall, start)
		next = "(" + start + " + INTERVAL '1 hour')"
	default:
		start = "timezone(" + zone + ", " + start + ")"
		next = "timezone(" + zone + ", " + next + ")"
	}
	bound := func(moment string) fit.Mapping {
		return fit.Mapping{SQL: "CAST(" + moment + " AS " + duck.TypeName(holder) + ")", Type: holder}
	}
	return bound(start), bound(next + " - INTERVAL '1 microsecond'")
}

// fillDistinct makes a work table of the distinct rows that a plan makes of the input.
func (t *transaction) fillDistinct(ctx context.Context, plan *fit.Plan) (work workTable, _ error) {
	session, err := t.openDuckDB(ctx, t.input.files)
	if err != nil {
		return work, err
	}
	defer session.Close()
	distinct, err := t.save(ctx, session, "distinct", "SELECT DISTINCT * FROM ("+plan.Select(t.input.files...)+")")
	if err != nil {
		return work, err
	}
	for i, m := range plan.Columns {
		plan.Columns[i].Source = m.Target
		plan.Columns[i].SQL = duck.Ident(m.Target)
	}
	if work.sql, plan, err = t.createWork(ctx, "partitions", plan, plan.Targets()); err != nil {
		return work, err
	}
	if work.rows, err = t.session.Copy(ctx, work.sql, plan, distinct.files[0], t.load.Scratch); err != nil {
		return work, err
	}
	return work, t.session.Analyze(ctx, work.sql)
}
