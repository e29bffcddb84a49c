package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Target is the table of a write.
type Target struct {
	// Database is "" where the server chooses it.
	Database, Table string
	// OrderBy and PartitionBy are for a table that the write creates.
	OrderBy, PartitionBy []string
	// Uncreatable, if set, says why the write cannot create the table as the options ask.
	Uncreatable error
}

// Target reads the options of a write.
func (d Database) Target() (Target, error) {
	parts := d.tableName(strings.TrimSpace(d.options["dbtable"]))
	if parts == nil {
		return Target{}, errors.New("a jdbc write needs the name of a table in the option dbtable")
	}
	target := Target{Database: d.defaultDatabase(), Table: parts[len(parts)-1]}
	if len(parts) > 1 {
		target.Database = parts[0]
	}
	clauses := d.options["createtableoptions"]
	switch d.System {
	case ClickHouse:
		clauses = target.takeKeys(strings.TrimSpace(clauses))
	case MySQL:
		clauses = usualInMySQL.ReplaceAllString(clauses, "")
	case PostgreSQL:
	}
	const uncreatable = "%s not supported for a new table; create the table in %s first"
	if strings.TrimSpace(clauses) != "" {
		target.Uncreatable = fmt.Errorf(uncreatable, "these createTableOptions are", d.System)
	}
	if d.options["createtablecolumntypes"] != "" {
		target.Uncreatable = fmt.Errorf(uncreatable, "createTableColumnTypes is", d.System)
	}
	return target, nil
}

// defaultDatabase is that of a table whose name has one part. In PostgreSQL the search path decides.
func (d Database) defaultDatabase() string {
	switch named := strings.Trim(d.URL.Path, "/"); d.System {
	case ClickHouse:
		return cmp.Or(named, "default")
	case MySQL:
		return named
	default:
		return ""
	}
}

// takeKeys notes the keys in ClickHouse's clauses for a new table, and returns the clauses that it cannot follow.
func (t *Target) takeKeys(clauses string) string {
	return keyClause.ReplaceAllStringFunc(plainEngine.ReplaceAllString(clauses, ""), func(clause string) string {
		match := keyClause.FindStringSubmatch(clause)
		columns := strings.FieldsFunc(match[2]+match[3], func(r rune) bool { return strings.ContainsRune(", `\n", r) })
		if strings.EqualFold(match[1], "ORDER") {
			t.OrderBy = columns
		} else {
			t.PartitionBy = columns
		}
		return ""
	})
}

var (
	// usualInMySQL matches the clauses that ask for what a new table gets anyway.
	usualInMySQL = regexp.MustCompile(
		`(?i)\b(ENGINE\s*=?\s*InnoDB|(DEFAULT\s+)?(CHARSET|CHARACTER\s+SET)\s*=?\s*utf8(mb4)?)\b,?`)
	// plainEngine matches the engines that keep every row, for which a MergeTree stands in.
	plainEngine = regexp.MustCompile(`^(?i:ENGINE)\s*=?\s*(MergeTree|Log|TinyLog|StripeLog|Memory)\b(\s*\(\s*\))?`)
	keyClause   = regexp.MustCompile("(?i)\\b(ORDER|PARTITION)\\s+BY\\s*(?:(?:tuple)?\\(([\\w\\s,`]*)\\)|([\\w`]+))")
)
