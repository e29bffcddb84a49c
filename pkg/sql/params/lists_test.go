package params

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestASparkClusterIsSentAListValueByValue(t *testing.T) {
	lists := map[string]contracts.Param{
		"l":    contracts.ListOf(contracts.Of(contracts.String), []string{"a", "b'"}),
		"none": contracts.ListOf(contracts.Of(contracts.Void), nil),
	}
	statement, _ := One(Spark, "SELECT ':l', size(:none) WHERE s IN (:l) OR s IN (:none)")
	spread, values, err := statement.WithoutLists(lists)
	const want = "SELECT ':l', size( array()) WHERE s IN ((:millrace_l_0), (:millrace_l_1)) OR s IN (SELECT NULL WHERE false)"
	if err != nil || spread.Text != want || values[spread.Names()[1]].Text != "b'" {
		t.Errorf("got %s, %v, %v", spread.Text, values, err)
	}
}
