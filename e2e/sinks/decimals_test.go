package sinks_test

import (
	"errors"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestOtherClientsDecimalDoesNotOverflowInAWidening(t *testing.T) {
	const large = "1000000000000000000000000000000"
	const insert = "INSERT INTO t SETTINGS async_insert = 0 VALUES (" + large + ")"
	tg, p := behindProxy(t, "native")
	sealed := func() *connectortest.Load {
		tg.Ask(t, "DROP TABLE IF EXISTS t")
		connectortest.NewLoad(t, tg, contracts.Append, "n decimal(38,2)", "SELECT 1").Run()
		l := connectortest.NewLoad(t, tg, contracts.Append, "n decimal(38,20)", "SELECT '0.00000000000000000001'")
		must(t, l.UpToPublish())
		return l
	}

	l := sealed()
	tg.Ask(t, insert)
	err := publisher(l)()
	mustMention(t, err, `"n"`, large)
	if !errors.Is(err, connector.ErrUnchanged) {
		t.Errorf("an insert before publishing: %v", err)
	}
	must(t, l.Discard())
	tg.Expect(t, allNumbers, "[1,"+large+"]")

	l = sealed()
	justBefore(t, tg, p, "EXCHANGE TABLES", insert)
	kept := "millrace_" + l.ID + "__displaced"
	mustMention(t, publisher(l)(), large, kept)
	tg.Expect(t, "SELECT max(n) FROM t UNION ALL SELECT 1 FROM "+kept+" WHERE n > 1", "1\n1")
}

// The server lets a conversion or a sum store more digits than the type declares.
func TestDecimalBeyondItsDeclaredDigits(t *testing.T) {
	tg := native(t)
	tg.Create(t, "n Decimal(10, 0), fraction Decimal(2, 2)", "")
	tg.Ask(t, "INSERT INTO t SELECT -9999999999, 0.99")
	expectRead(t, tg, "n decimal(10,0), fraction decimal(2,2)", "SELECT n FROM t", "-9999999999")

	tg.Ask(t, "INSERT INTO t SELECT toDecimal64(-100000000000000000, 0), 0")
	_, _, err := tg.Read(t, contracts.Read{Table: "t"})
	mustMention(t, err, `column "n"`, "more digits than decimal(10,0)")

	l := connectortest.NewLoad(t, tg, contracts.Append, "n decimal(14,4), fraction decimal(2,2)", "SELECT 0.0001, 0")
	l.Write.OnSchemaChange = contracts.Evolve
	_, err = l.Try()
	mustMention(t, err, `"n"`, "-100000000000000000")
}
