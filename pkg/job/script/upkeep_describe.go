package script

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file answers DESCRIBE HISTORY and DESCRIBE DETAIL with those of Delta's columns that both formats can fill.

func (e *execution) inspector(
	name statement.Name, command string,
) (*contracts.CatalogTable, upkeep.Inspector, error) {
	table, err := e.versionedTable(name, command)
	if err != nil {
		return nil, upkeep.Inspector{}, err
	}
	inspector, err := e.world.Inspect(*table)
	return table, inspector, err
}

func (e *execution) describeHistory(describe *statement.DescribeHistory) (answer, error) {
	history := typedAnswer("version bigint, timestamp timestamp, operation string, " +
		"operationParameters map<string,string>, operationMetrics map<string,string>")
	_, inspector, err := e.inspector(describe.Table, "DESCRIBE HISTORY")
	if err != nil || describe.Limit != nil && *describe.Limit == 0 {
		return history, err
	}
	versions, err := inspector.History(e.ctx, *cmp.Or(describe.Limit, new(0)))
	for _, version := range versions {
		history = history.with(strconv.FormatInt(version.ID, 10), e.timeCell(version.Time), version.Operation,
			e.mapCell(version.Parameters), e.mapCell(version.Metrics))
	}
	return history, err
}

func (e *execution) describeDetail(describe *statement.DescribeDetail) (answer, error) {
	shown := typedAnswer("format string, name string, description string, location string, lastModified timestamp, " +
		"partitionColumns array<string>, numFiles bigint, sizeInBytes bigint, properties map<string,string>")
	table, inspector, err := e.inspector(describe.Table, "DESCRIBE DETAIL")
	if err != nil {
		return shown, err
	}
	detail, err := inspector.Detail(e.ctx)
	if err != nil {
		return shown, err
	}
	properties := map[string]string{}
	for key, value := range table.Properties {
		properties[key] = redacted(key, value)
	}
	partitions := []string{}
	for _, field := range table.Partitioning {
		partitions = append(partitions, field.Name)
	}
	listed, _ := json.Marshal(partitions) // JSON has any text.
	shown = shown.with(string(table.Storage.Format), table.String(), table.Comment, table.Location,
		e.timeCell(detail.Modified), string(listed), strconv.FormatInt(detail.Files, 10),
		strconv.FormatInt(detail.Bytes, 10), e.mapCell(properties))
	const nameAt, descriptionAt = 1, 2
	if table.Name == "" {
		shown.rows[0][nameAt] = nil
	}
	if table.Comment == "" {
		shown.rows[0][descriptionAt] = nil
	}
	return shown, nil
}

// typedAnswer has the columns of a constant DDL.
func typedAnswer(ddl string) answer {
	made := newAnswer()
	made.schema, _ = contracts.ParseSchema(ddl)
	return made
}

// timeCell spells an instant as a program takes it, or else as the shell prints it.
func (e *execution) timeCell(at time.Time) string {
	const wallClock = "2006-01-02 15:04:05.999999"
	zone, err := time.LoadLocation(e.settings.region())
	if e.call != nil || err != nil {
		return at.UTC().Format(wallClock) + "Z"
	}
	return at.In(zone).Format(wallClock)
}

// mapCell is timeCell for a map.
func (e *execution) mapCell(pairs map[string]string) string {
	type entry struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	}
	entries := []entry{}
	object := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		entries = append(entries, entry{key, pairs[key]})
		object[key] = pairs[key]
	}
	cell, _ := json.Marshal(object) // JSON has any text.
	if e.call != nil {
		cell, _ = json.Marshal(entries)
	}
	return string(cell)
}
