package script

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (e *execution) showCreateTable(show *statement.ShowCreateTable) (answer, error) {
	found := newAnswer("createtab_stmt")
	named, err := e.relation(show.Table)
	if err != nil {
		return found, err
	}
	var text definition
	switch table := named.table; {
	case named.foreign != nil:
		return found, named.foreign.refuse("SHOW CREATE TABLE")
	case named.temporary != nil:
		return found, invalid("EXPECT_PERMANENT_VIEW_NOT_TEMP", "%s is a temporary view; write DESCRIBE", named)
	case table.Unsupported != "":
		return found, unsupportedTable(table)
	case table.View != nil:
		text.view(table)
	case show.AsSerde && !table.Hive:
		return found, invalid("UNSUPPORTED_SHOW_CREATE_TABLE.ON_DATA_SOURCE_TABLE_WITH_AS_SERDE",
			"%s is not in Hive's form; leave out AS SERDE", named)
	case show.AsSerde:
		text.hiveTable(table)
	case table.Storage.IsOpenCSV():
		return found, invalid("UNSUPPORTED_SHOW_CREATE_TABLE.WITH_UNSUPPORTED_SERDE_CONFIGURATION",
			"no USING stands for the SerDe of %s; add AS SERDE", named)
	case table.Hive:
		text.sourceTable(table.String(), table)
	default:
		text.sourceTable(e.spelled(show.Table, table), table)
	}
	return found.with(text.String()), nil
}

// definition writes the statement that would create a table or a view, in Spark's layout.
type definition struct{ strings.Builder }

func (d *definition) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `\'`) + "'" }

func (d *definition) list(heading string, items []string) {
	if len(items) > 0 {
		d.line("%s (\n  %s)", heading, strings.Join(items, ",\n  "))
	}
}

func (d *definition) properties(heading string, properties map[string]string) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, quoted(key)+" = "+quoted(properties[key]))
	}
	d.list(heading, pairs)
}

func (d *definition) comment(table *contracts.CatalogTable) {
	if table.Comment != "" {
		d.line("COMMENT %s", quoted(table.Comment))
	}
}

func (d *definition) ending(table *contracts.CatalogTable) {
	if table.Kind == contracts.ExternalTable {
		d.line("LOCATION %s", quoted(shownLocation(table.Location)))
	}
	d.properties("TBLPROPERTIES", shownProperties(table))
}

func (d *definition) sourceTable(name string, table *contracts.CatalogTable) {
	d.list("CREATE TABLE "+name, columnDefinitions(table.Columns))
	d.line("USING %s", cmp.Or(table.Provider, strings.TrimPrefix(string(table.Storage.Format), "hive-")))
	if !table.Hive {
		d.properties("OPTIONS", shownOptions(table))
	}
	if items := partitioningText(table); items != nil {
		d.line("PARTITIONED BY (%s)", strings.Join(items, ", "))
	}
	d.comment(table)
	d.ending(table)
}

func (d *definition) hiveTable(table *contracts.CatalogTable) {
	heading := "CREATE TABLE "
	if table.Kind == contracts.ExternalTable {
		heading = "CREATE EXTERNAL TABLE "
	}
	columns := columnDefinitions(table.Columns)
	data := len(table.DataColumns())
	d.list(heading+table.String(), columns[:data])
	d.comment(table)
	if data < len(columns) {
		d.line("PARTITIONED BY (%s)", strings.Join(columns[data:], ", "))
	}
	format := catalog.HiveFormatOf(table.Storage)
	d.line("ROW FORMAT SERDE %s", quoted(format.SerDe))
	d.properties("WITH SERDEPROPERTIES", shownOptions(table))
	d.line("STORED AS\n  INPUTFORMAT %s\n  OUTPUTFORMAT %s", quoted(format.Input), quoted(format.Output))
	d.ending(table)
}

func (d *definition) view(table *contracts.CatalogTable) {
	var columns []string
	for _, column := range table.Columns {
		columns = append(columns, contracts.QuoteName(column.Name)+commentClause(column))
	}
	d.list("CREATE VIEW "+table.String(), columns)
	d.comment(table)
	d.ending(table)
	d.line("WITH SCHEMA %s", cmp.Or(table.View.SchemaMode, string(statement.Binding)))
	d.line("AS %s", table.View.Text)
}

func commentClause(column contracts.CatalogColumn) string {
	if column.Comment == "" {
		return ""
	}
	return " COMMENT " + quoted(column.Comment)
}

func columnDefinitions(columns []contracts.CatalogColumn) []string {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		text := contracts.QuoteName(column.Name) + " " + typeSQL(column)
		if column.NotNull {
			text += " NOT NULL"
		}
		if column.Default != "" {
			text += " DEFAULT " + column.Default
		}
		definitions[i] = text + commentClause(column)
	}
	return definitions
}

// typeToken matches, in a type's DDL, the name of a field with its colon, a decimal's size, a word or a comma.
var typeToken = regexp.MustCompile("(?:`(?:[^`]|``)*`|\\w+):|\\(\\d+,\\d+\\)|\\w+|,")

// typeSQL is a column's type as SHOW CREATE TABLE spells it.
func typeSQL(column contracts.CatalogColumn) string {
	return typeToken.ReplaceAllStringFunc(cmp.Or(column.Declared, column.Type.DDL()), func(token string) string {
		if token == "," || strings.HasSuffix(token, ":") {
			return token + " "
		}
		return strings.ToUpper(token)
	})
}
