package databases_test

import (
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestHistory(t *testing.T) {
	systems := slices.DeleteFunc(slices.Clone(everySystem), func(system string) bool { return !fixture{system: system}.takesPartOf(mariaDB) })
	on(t, systems, func(t *testing.T, f fixture) {
		newTarget := f.targets(t)
		connectortest.RunHistory(t, func(t *testing.T) connectortest.Changing { return newTarget(t).Changing() })
	})
}

func TestHistoryKnowsTheDatabasesSpellings(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		c := f.targets(t)(t).Changing()
		document := "json"
		if f.system == postgreSQL {
			document = "jsonb"
		}
		c.Ask(t, "CREATE TABLE t (id char(5), doc "+document+", nested "+document+", clock time, valid_from date, valid_to date)")
		load := func(day, doc string) contracts.WriteOutcome {
			const ddl = "id string, doc string, nested struct<z:double,a:array<string>>, clock string"
			return c.History(t, day, ddl, "SELECT 'ab', '"+doc+"', {z: 1e20, a: ['é', NULL]}, '9:30'").Run()
		}
		const doc = `{"b":1.50,"a":[1e2,"1.0",9007199254740993]}`
		load("01", doc)
		connectortest.ExpectOutcome(t, load("02", doc), contracts.WriteOutcome{})
		load("03", `{"b":1.50,"a":[1e2,"1.0",9007199254740992]}`)
		load("04", `{"b":1.50,"a":[1e2,"1",9007199254740992]}`)
		c.ExpectHistory(t, "trim(id)", "ab 01 03, ab 03 04, ab 04 -")
	})
}

func TestHistoryTakesUUIDsInEitherCase(t *testing.T) {
	on(t, []string{postgreSQL}, func(t *testing.T, f fixture) {
		c := f.targets(t)(t).Changing()
		c.Ask(t, "CREATE TABLE t (id uuid, owner uuid, valid_from date, valid_to date)")
		load := func(day, owner string) contracts.WriteOutcome {
			const rest = "-0000-0000-0000-00000000000F'"
			return c.History(t, day, "id string, owner string", "SELECT 'AAAAAAAA"+rest+", '"+owner+rest).Run()
		}
		load("01", "BBBBBBBB")
		connectortest.ExpectOutcome(t, load("02", "BBBBBBBB"), contracts.WriteOutcome{})
		load("03", "CCCCCCCC")
		c.ExpectHistory(t, "left(owner::text, 1)", "b 01 03, c 03 -")
	})
}
