package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// notedType is one of Spark's types that MySQL lacks. A note at the end of a column's comment says that the column has
// it, so that a read gives back what a write has stored.
type notedType struct {
	// stored is the column's own type, and name is what a sqlsink.Column has in its place.
	stored, name string
	note         string
}

var (
	booleanType = notedType{"tinyint(1)", "boolean", "[a boolean]"}
	// TIMESTAMP holds only the years 1970 to 2038.
	instantType = notedType{"datetime(6)", "datetime(6) /* UTC */", "[an instant, in UTC]"}
	notedTypes  = []notedType{booleanType, instantType}
)

// notedIn returns the type that a column's comment gives it, or the zero notedType.
func notedIn(stored, comment string) notedType {
	for _, noted := range notedTypes {
		if stored == noted.stored && strings.HasSuffix(comment, noted.note) {
			return noted
		}
	}
	return notedType{}
}

var plainTypes = map[contracts.Kind]string{
	contracts.Boolean: booleanType.name, contracts.TinyInt: "tinyint", contracts.SmallInt: "smallint",
	contracts.Int: "int", contracts.BigInt: "bigint", contracts.Float: "float", contracts.Double: "double",
	contracts.Date: "date", contracts.Timestamp: instantType.name, contracts.TimestampNTZ: "datetime(6)",
	contracts.String: "longtext", contracts.Binary: "longblob",
}

const (
	// mostDecimals is the highest scale of a DECIMAL.
	mostDecimals = 30
	// doubleDigits is how many digits any double keeps.
	doubleDigits = 15
	// indexBytes is the most that InnoDB takes for the key of an index, and scalarBytes for a number or a time in it.
	indexBytes, scalarBytes = 3072, 32
	// characterBytes is what an index sets aside for a character of utf8mb4.
	characterBytes = 4
)

func (dialect) NewColumn(load connector.Load, column contracts.Column, _ bool) (sqlsink.Column, error) {
	t := column.Type
	c := sqlsink.Column{Name: column.Name, Type: plainTypes[t.Kind]}
	isKey := slices.ContainsFunc(load.Write.Key, func(key string) bool { return strings.EqualFold(key, column.Name) })
	switch {
	case column.Name == contracts.RowIDColumn:
		c.Type = rowIDType
	case t.Kind == contracts.Decimal:
		scale := min(t.Scale, mostDecimals)
		c.Type = fmt.Sprintf("decimal(%d,%d)", t.Precision-t.Scale+scale, scale)
	case t.Kind == contracts.String && isKey:
		c.Type = fmt.Sprintf("varchar(%d)", keyShare(load)/characterBytes)
		c.Collation = exactCollation
	case t.Kind == contracts.Binary && isKey:
		c.Type = fmt.Sprintf("varbinary(%d)", keyShare(load))
	case c.Type == "" && isKey:
		return c, fmt.Errorf("column %q: MySQL cannot index a key that is %s; apply to_json() in the query", c.Name, t)
	case c.Type == "" && hasLongDecimals(t): // The type JSON would round them.
		c.Type = "longtext"
		c.Collation = jsonCollation
	case c.Type == "":
		c.Type = "json"
	}
	c.Base = c.Type
	c.Fixed = isFixed(c)
	return c, nil
}

// keyShare is how many bytes of the key's index each of its columns of text or bytes gets.
func keyShare(load connector.Load) int {
	long := 0
	for _, name := range load.Write.Key {
		at := load.Schema.Index(name)
		if at >= 0 && strings.HasPrefix(plainTypes[load.Schema[at].Type.ReplaceVoid(contracts.String).Kind], "long") {
			long++
		}
	}
	return indexShare(len(load.Write.Key), long)
}

// indexShare is how many bytes each long column gets of an index on that many columns.
func indexShare(columns, long int) int {
	return (indexBytes - (columns-long)*scalarBytes) / max(long, 1)
}

func hasLongDecimals(t contracts.Type) bool {
	inField := slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return hasLongDecimals(field.Type) })
	return t.Precision > doubleDigits || inField || t.Elem != nil && hasLongDecimals(*t.Elem)
}

// jsonCollation is that of a LONGTEXT which MariaDB has made for the type JSON.
const jsonCollation = "utf8mb4_bin"

// isFixed reports whether a column would lose something if it got a wider one of Spark's types.
func isFixed(c sqlsink.Column) bool {
	d := parseDeclaration(c.Type)
	_, isInteger := integerBits[d.name]
	switch d.name {
	case "decimal":
		return d.number(0) > contracts.MaxPrecision || d.number(1) >= mostDecimals
	case "float", "double":
		return d.arguments != nil
	case "longtext":
		return c.Collation == jsonCollation
	default:
		return !isInteger && d.name != "date"
	}
}

// typeOf is what follows a column's name in DDL, up to whether it takes NULL.
func typeOf(c sqlsink.Column) string {
	if c.Collation == "" {
		return c.Type
	}
	return c.Type + " COLLATE " + c.Collation
}

// definition declares a column that has no default.
func definition(c sqlsink.Column) string {
	nulls := " NOT NULL"
	if c.Nullable {
		nulls = " NULL"
	}
	return syntax.Name(c.Name) + " " + typeOf(c) + nulls + " COMMENT " + literal(commentOf(c))
}

func commentOf(c sqlsink.Column) string {
	for _, noted := range notedTypes {
		if c.Type == noted.name && !strings.HasSuffix(c.Comment, noted.note) {
			return strings.TrimSpace(c.Comment + " " + noted.note)
		}
	}
	return c.Comment
}

// indexParts lists the columns for an index, with the first characters of those that are too long for it. It leaves out
// the columns that no index takes, so it may be "".
func indexParts(table sqlsink.Table, names []string) string {
	const mostParts = 16
	names = names[:min(len(names), mostParts)]
	lengths := map[string]int{}
	for _, name := range names {
		switch d := parseDeclaration(table.Column(name).Type); {
		case strings.HasSuffix(d.name, "text"), strings.HasSuffix(d.name, "blob"):
			lengths[name] = cmp.Or(byteLimits[d.name[:len(d.name)-len("text")]], indexBytes) / characterBytes
		case strings.HasSuffix(d.name, "char"), strings.HasSuffix(d.name, "binary"):
			lengths[name] = d.number(0)
		}
	}
	share := indexShare(len(names), len(lengths)) / characterBytes
	var parts []string
	for _, name := range names {
		column := table.Column(name)
		length, isLong := lengths[name]
		switch {
		case length > 0:
			parts = append(parts, fmt.Sprintf("%s(%d)", syntax.Name(name), min(length, share)))
		case !isLong && column.Type != "json" && !slices.Contains(opaqueTypes, parseDeclaration(column.Type).name):
			parts = append(parts, syntax.Name(name))
		}
	}
	return strings.Join(parts, ", ")
}
