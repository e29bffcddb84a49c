package fit_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

func TestOnlyACopyPutsDecimalsIntoALakeTablesText(t *testing.T) {
	for _, mirrors := range []bool{false, true} {
		load := connector.Load{Schema: schemaOf(t, "n decimal(38,10), a array<decimal(9,2)>"), Write: contracts.Write{Mirrors: mirrors}}
		_, err := fit.MatchSchema(load, schemaOf(t, "n string, a array<string>"), func(string) bool { return false })
		if (err == nil) != mirrors {
			t.Errorf("in a copy: %t, and the error is %v", mirrors, err)
		}
	}
}
