package datafile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

var jsonlFormat = Format{
	Name:             "jsonl",
	Text:             true,
	DatesCannotWiden: true, // each reader would take the text for midnight in its own time zone
	Holds:            jsonlHolds,
	MatchesName:      hasExtension(".jsonl"),
	FixDialect:       fixJSONLDialect,
	// Each row is one JSON text, which these options write as it is.
	copyOptions: "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER e'\\t'",
	selectList:  jsonlSelectList,
	countRows:   countTextRows(lineCounter{}),
	subquery:    jsonlSubquery,
}

func jsonlHolds(t contracts.Type) bool {
	switch t.Kind {
	case contracts.Array:
		return jsonlHolds(*t.Elem)
	case contracts.Map:
		return t.Key.Kind == contracts.String && jsonlHolds(*t.Elem)
	case contracts.Struct:
		return !slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return !jsonlHolds(field.Type) })
	default:
		return t.Kind != contracts.Binary
	}
}

func fixJSONLDialect(options *contracts.FileOptions) {
	options.Encoding = "utf-8"
	options.Records = "$"
}

func jsonlSelectList(columns contracts.Schema) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = duck.Ident(column.Name) + " := " + positional(i)
	}
	return "to_json(struct_pack(" + strings.Join(fields, ", ") + "))"
}

// jsonlSubquery gives every value as text.
func jsonlSubquery(
	ctx context.Context, session *duck.Session, path string, _ int64, columns contracts.Schema,
) (string, error) {
	types := make([]string, len(columns))
	for i, column := range columns {
		types[i] = duck.Literal(column.Name) + ": 'VARCHAR'"
	}
	from := fmt.Sprintf("read_json(%s, format = 'newline_delimited', hive_partitioning = false, columns = {%s})",
		duck.Files(path), strings.Join(types, ", "))
	return selectByName(ctx, session, from, columns)
}
