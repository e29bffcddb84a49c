package datafile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

var csvFormat = Format{
	Name:        "csv",
	Text:        true,
	ByPosition:  true,
	Holds:       csvHolds,
	MatchesName: hasExtension(".csv"),
	FixDialect:  scan.SetExactForm,
	copyOptions: "FORMAT csv, HEADER true",
	selectList:  csvSelectList,
	countRows:   countTextRows(lineCounter{hasQuotes: true, lines: -1}), // the header is no row
	checkRows:   refuseBlankLines,
	subquery:    csvSubquery,
	readBatch:   (*extraction).csvChunks,
}

func csvHolds(t contracts.Type) bool {
	return !slices.Contains([]contracts.Kind{contracts.Array, contracts.Map, contracts.Struct, contracts.Binary}, t.Kind)
}

func csvSelectList(columns contracts.Schema) string {
	// Spark would read DuckDB's own spellings, nan and inf, as NULL.
	const spellFloat = "CASE WHEN isnan(%[1]s) THEN 'NaN' ELSE replace(CAST(%[1]s AS VARCHAR), 'inf', 'Infinity') END"
	terms := make([]string, len(columns))
	for i, column := range columns {
		value := positional(i)
		if kind := column.Type.Kind; kind == contracts.Float || kind == contracts.Double {
			value = fmt.Sprintf(spellFloat, value)
		}
		terms[i] = value + " AS " + duck.Ident(column.Name)
	}
	return strings.Join(terms, ", ")
}

func refuseBlankLines(ctx context.Context, session *duck.Session, columns contracts.Schema) error {
	if len(columns) != 1 {
		return nil
	}
	var blank bool
	if err := session.QueryRowContext(ctx, "SELECT bool_or(c0 IS NULL) FROM loaded").Scan(&blank); err != nil {
		return err
	}
	if blank {
		return fmt.Errorf("column %q: NULL in the only column of a CSV file is a blank line, which readers skip; "+
			"replace it with coalesce(), or use another format", columns[0].Name)
	}
	return nil
}

func csvSubquery(
	_ context.Context, _ *duck.Session, path string, size int64, columns contracts.Schema,
) (string, error) {
	return "(FROM " + ownCSV(path, size, columns) + ")", nil
}

// csvChunks reads the CSV files that Millrace wrote, in the types that they were written in. That needs no survey.
func (x *extraction) csvChunks(ctx context.Context, batch []ListedFile) ([]contracts.Chunk, error) {
	sources := make([]contracts.Chunk, len(batch))
	for i, file := range batch {
		sources[i].Object = file.Object
		sources[i].Rows, _ = RowsInName(file.Name)
	}
	return x.merge(ctx, sources, func(scratch string) (relation scan.Relation, err error) {
		var selects []string
		for _, file := range batch {
			path, err := x.request.Objects.Fetch(ctx, file.Object, scratch)
			if err != nil {
				return relation, err
			}
			relation.Paths = append(relation.Paths, path)
			selects = append(selects, "SELECT "+x.csvColumns(file)+" FROM "+ownCSV(path, file.Object.Size, x.stored))
		}
		relation.SQL = strings.Join(selects, " UNION ALL ")
		return relation, nil
	})
}

// ownCSV reads a file that Millrace wrote, naming its columns by position.
func ownCSV(path string, size int64, stored contracts.Schema) string {
	columns := make([]string, len(stored))
	for i, column := range stored {
		columns[i] = positional(i) + ": " + duck.Literal(duck.TypeName(column.Type))
	}
	return fmt.Sprintf(`read_csv(%s, columns = {%s}, auto_detect = false, hive_partitioning = false, `+
		`header = true, delim = ',', quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false, `+
		`parallel = false, max_line_size = %d, buffer_size = %[3]d)`,
		duck.Files(path), strings.Join(columns, ", "), size+1024)
}

func (x *extraction) csvColumns(file ListedFile) string {
	constants, selected := x.constants(file), make([]string, len(x.schema))
	for i, column := range x.schema {
		value := positional(x.stored.Index(column.Name))
		if text, constant := constants[column.Name]; constant {
			value = literal(text)
		}
		selected[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), duck.Ident(column.Name))
	}
	return strings.Join(selected, ", ")
}
