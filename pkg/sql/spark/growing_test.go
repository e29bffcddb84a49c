package spark_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

func TestGrowingInputs(t *testing.T) {
	ids := contracts.Schema{{Name: "id", Type: contracts.Of(contracts.Int)}}
	for query, want := range map[string]string{
		"SELECT id FROM a WHERE id > 1":                                          "[a] 0",
		"SELECT * FROM a JOIN b USING (id)":                                      "[a b] 0",
		"SELECT * FROM a x JOIN a y USING (id)":                                  "[a] 0",
		"SELECT * FROM a LEFT JOIN b USING (id)":                                 "[a] 0",
		"SELECT * FROM a RIGHT JOIN b USING (id)":                                "[b] 0",
		"SELECT * FROM a FULL JOIN b USING (id)":                                 "[] 0",
		"SELECT * FROM a x ANTI JOIN a y USING (id)":                             "[] 0",
		"SELECT * FROM a JOIN (SELECT max(id) AS id FROM a) m USING (id)":        "[] 0",
		"SELECT * FROM a WHERE id NOT IN (SELECT id FROM b)":                     "[a] 0",
		"SELECT (SELECT max(id) FROM a) FROM a":                                  "[] 0",
		"SELECT id FROM a UNION ALL SELECT max(id) FROM b":                       "[a] 0",
		"SELECT id FROM a EXCEPT SELECT id FROM b":                               "[] 0",
		"SELECT DISTINCT id FROM a":                                              "[a] 0",
		"SELECT DISTINCT count(*) FROM a":                                        "[] 0",
		"SELECT row_number() OVER (ORDER BY id) FROM a":                          "[] 0",
		"SELECT id FROM a LIMIT 3":                                               "[a] 3",
		"SELECT explode(array(id, id)) FROM (SELECT id FROM a LIMIT 3)":          "[a] 0",
		"SELECT id FROM a ORDER BY id":                                           "[] 0",
		"SELECT * FROM b JOIN (SELECT id FROM a ORDER BY id LIMIT 3) USING (id)": "[b] 0",
	} {
		got, err := spark.Translate(query, spark.Options{Tables: map[string]contracts.Schema{"a": ids, "b": ids}})
		if found := fmt.Sprint(got.Growing, got.Limit); err != nil || found != want {
			t.Errorf("%s: got %s, %v; want %s", query, found, err, want)
		}
	}
}
