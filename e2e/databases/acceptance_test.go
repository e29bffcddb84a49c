package databases_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func (f fixture) create(t *testing.T, name string, table connectortest.Table) {
	renamed := map[contracts.Kind]string{
		contracts.String: "text", contracts.Double: "double precision", contracts.TimestampNTZ: f.either("datetime(6)", "timestamp"),
	}
	var columns []string
	for _, column := range table.Schema {
		columns = append(columns, `"`+column.Name+`" `+cmp.Or(renamed[column.Type.Kind], column.Type.String()))
	}
	script := f.either("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'; ", "") +
		"CREATE TABLE " + name + " (" + strings.Join(columns, ", ") + ", PRIMARY KEY (id))"
	if len(table.Rows) > 0 {
		script += "; INSERT INTO " + name + " VALUES " + table.Values(func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" })
	}
	f.run(t, script)
}

func TestAcceptance(t *testing.T) {
	for form, read := range map[string]func(table string) contracts.Read{
		"table": func(table string) contracts.Read { return contracts.Read{Table: table} },
		"split query": func(table string) contracts.Read {
			return contracts.Read{Query: "SELECT * FROM " + table + "; -- all", SplitBy: "ID"}
		},
	} {
		t.Run(form, func(t *testing.T) {
			on(t, everySystem, func(t *testing.T, f fixture) {
				tables := 0
				next := func(*testing.T) connectortest.Reader {
					tables++
					return connectortest.Reader{Source: f, Read: read(fmt.Sprint("t", tables))}
				}
				connectortest.RunSource(t, connectortest.Setup{Filters: true, Missing: next, Holding: func(t *testing.T, table connectortest.Table) connectortest.Reader {
					reader := next(t)
					f.create(t, fmt.Sprint("t", tables), table)
					return reader
				}})
			})
		})
	}
}
