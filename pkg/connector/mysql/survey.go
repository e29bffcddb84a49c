package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

const (
	schemaOrCurrent = "COALESCE(NULLIF(?, ''), DATABASE())"
	ofTable         = " WHERE table_schema = " + schemaOrCurrent + " AND table_name = ?"
	// MySQL otherwise answers with sizes up to a day old. MariaDB skips the comment.
	freshSizes = "/*!80003 SET information_schema_stats_expiry = 0 */"
	// A table that was just loaded has its rows counted before its pages.
	leastRowBytes = 32
)

func schemaOf(source rdbms.Source) string {
	if len(source.Table) > 1 {
		return source.Table[0]
	}
	return ""
}

func (s *session) aboutTable(
	ctx context.Context, source rdbms.Source, selection, condition string,
) ([][]string, error) {
	return s.texts(ctx, selection+ofTable+condition, schemaOf(source), source.Table[len(source.Table)-1])
}

func (s *session) Survey(ctx context.Context, source rdbms.Source) (survey rdbms.Survey, err error) {
	survey.Bytes, survey.Rows = contracts.Unknown, contracts.Unknown
	if source.Table == nil {
		if source.SplitBy != "" {
			survey.Tables, survey.Obstacle, err = s.tablesIn(ctx, source.From.Text)
		}
		return survey, err
	}
	survey, engine, err := s.surveyTable(ctx, source)
	if err != nil || survey.Tables == nil { // Columns says why there is none
		return survey, err
	}
	s.surveyedTable = engine != ""
	survey.Obstacle = engineObstacle(source.From.Text, engine)
	if survey.Obstacle == "" && source.SplitBy == "" {
		survey.Key, survey.Obstacle, err = s.splitKey(ctx, source)
	}
	return survey, err
}

// surveyTable finds a table's size and engine. A view has neither, and the survey of a missing table has no Tables.
func (s *session) surveyTable(
	ctx context.Context, source rdbms.Source,
) (survey rdbms.Survey, engine string, err error) {
	survey = rdbms.Survey{Bytes: contracts.Unknown, Rows: contracts.Unknown}
	if !s.isMariaDB() {
		if err := s.exec(ctx, freshSizes); err != nil {
			return survey, "", err
		}
	}
	found, err := s.aboutTable(ctx, source, "SELECT engine, data_length, table_rows FROM information_schema.tables", "")
	if err != nil || len(found) == 0 {
		return survey, "", err
	}
	if bytes, err := strconv.ParseInt(found[0][1], 10, 64); err == nil {
		survey.Rows, _ = strconv.ParseInt(found[0][2], 10, 64)
		survey.Bytes = max(bytes, survey.Rows*leastRowBytes)
	}
	survey.Tables = []string{source.From.Text}
	return survey, found[0][0], nil
}

func engineObstacle(table, engine string) rdbms.Obstacle {
	switch engine {
	case "InnoDB":
		return ""
	case "":
		return rdbms.Obstacle(table + " is a view, whose tables may have no snapshots")
	default:
		return rdbms.Obstacle(fmt.Sprintf("%s uses %s, and only InnoDB's snapshots can be aligned", table, engine))
	}
}

func (s *session) PrimaryKey(ctx context.Context, source rdbms.Source) ([]string, error) {
	names, err := s.aboutTable(ctx, source, "SELECT column_name FROM information_schema.statistics",
		" AND index_name = 'PRIMARY' ORDER BY seq_in_index")
	return slices.Concat(names...), err
}

func (s *session) Declarations(ctx context.Context, source rdbms.Source) ([][]string, error) {
	const selection = "SELECT column_name, IF(is_nullable = 'NO', '1', '0'), IF(data_type = 'uuid', '1', '0'), " +
		hasDefault + " OR " + isGenerated + " FROM information_schema.columns"
	return s.aboutTable(ctx, source, selection, " ORDER BY ordinal_position")
}

// splitKey returns the primary key's first column, in whose order InnoDB stores the rows.
func (s *session) splitKey(ctx context.Context, source rdbms.Source) (string, rdbms.Obstacle, error) {
	key, err := s.PrimaryKey(ctx, source)
	if err != nil || len(key) == 0 {
		return "", "the table has no primary key; name an indexed column in split_by", err
	}
	columns, err := s.Columns(ctx, source)
	for _, column := range columns {
		if column.Name == key[0] && column.Ordered {
			return column.Name, "", nil
		}
	}
	return "", "the first column of its primary key cannot be cut into ranges; name an indexed column in split_by", err
}

// tablesIn finds every table that a query could read, by taking each name in its text for one.
// A false match does no harm: that table is only locked for a moment.
func (s *session) tablesIn(ctx context.Context, query string) (tables []string, obstacle rdbms.Obstacle, err error) {
	const function = "function"
	objects, err := s.texts(ctx, "SELECT table_schema, table_name, engine, table_schema = DATABASE() "+
		"FROM information_schema.tables")
	if err != nil {
		return nil, "", err
	}
	functions, err := s.texts(ctx, "SELECT routine_schema, routine_name, '"+function+"', routine_schema = DATABASE() "+
		"FROM information_schema.routines WHERE routine_type = 'FUNCTION'")
	if err != nil {
		return nil, "", err
	}
	query = strings.ToLower(query)
	for _, object := range append(objects, functions...) {
		schema, name, engine, current := object[0], object[1], object[2], object[3] == "1"
		if !mentions(query, name) || !current && !mentions(query, schema) {
			continue
		}
		if engine == function {
			return nil, rdbms.Obstacle("it calls " + syntax.Name(name) + ", which may read tables that cannot be named"), nil
		}
		if obstacle := engineObstacle(syntax.Name(name), engine); obstacle != "" {
			return nil, obstacle, nil
		}
		tables = append(tables, syntax.Name(schema, name))
	}
	if tables == nil {
		return nil, "it names no table", nil
	}
	return tables, "", nil
}

// mentions reports whether a name is a word of a query in lower case.
func mentions(query, name string) bool {
	name = strings.ToLower(name)
	if strings.ContainsAny(name, "`\"") {
		return true // the query would spell it with doubled quotes, so assume that it is there
	}
	return strings.Contains(query, name) && regexp.MustCompile(`\W`+regexp.QuoteMeta(name)+`\W`).MatchString(query)
}
