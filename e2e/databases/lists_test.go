package databases_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestListsAreValues(t *testing.T) {
	lists := map[string]contracts.Param{
		"texts": contracts.ListOf(contracts.Of(contracts.String), []string{awkward, "b"}),
		"days":  contracts.ListOf(contracts.Of(contracts.String), []string{"2024-02-29"}),
		"ids":   contracts.ListOf(contracts.Of(contracts.Int), []string{"2", "3"}),
		"none":  contracts.ListOf(contracts.Of(contracts.Void), nil),
		"text":  params["text"],
	}
	on(t, everySystem, func(t *testing.T, f fixture) {
		err := f.Exec(t.Context(), "CREATE TABLE t (id int, s text, d date); "+
			"INSERT INTO t VALUES (1, :text, '2024-02-29'), (2, 'b', '2024-02-29'), (3, 'c', NULL), (4, 'b', NULL); "+
			"DELETE FROM t WHERE id IN (:none) OR id NOT IN (:ids) AND d IS NULL", lists, "")
		if err != nil {
			t.Fatal(err)
		}
		reading := request(t, contracts.Read{Query: "SELECT id FROM t WHERE s IN (:texts) AND d in(:days) AND id NOT IN (:none) ORDER BY id"})
		reading.Params = lists
		f.read(t, reading).want(t, "1", "2")
		if f.system != postgreSQL {
			wantError(t, f.Exec(t.Context(), "SELECT :ids", lists, ""), "the parameter :ids: MySQL has no arrays")
			return
		}
		reading.Read.Query = "SELECT id FROM t WHERE id = ANY(:ids) AND s <> ALL(:texts) AND id <> ALL(:none)"
		f.read(t, reading).want(t, "3")
	})
}
