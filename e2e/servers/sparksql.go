package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const sparkScript = `
import json, sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.sql.shuffle.partitions", "1").config("spark.sql.session.timeZone", "UTC")
    .config("spark.driver.extraJavaOptions", "` + quickJVM + `").getOrCreate())
def answer(statement):
    rows = spark.sql(statement)
    rows = rows.toDF(*[f"c{i}" for i in range(len(rows.columns))])
    texts = rows.select([rows[name].cast("string") for name in rows.columns]).collect()
    return sorted("|".join("\\N" if cell is None else cell for cell in row) for row in texts)
json.dump([answer(statement) for statement in json.loads(sys.argv[1])], open("answers.json", "w"))
`

// AskSpark runs statements in a short-lived real Spark, whose working folder is dir. Each answer is sorted
// lines, with | between the cells and \N for NULL.
func AskSpark(ctx context.Context, dir string, statements ...string) (answers [][]string, err error) {
	python, environment, err := Spark()
	if err != nil {
		return nil, err
	}
	asked, err := json.Marshal(statements)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, python, "-c", sparkScript, string(asked))
	command.Dir, command.Env = dir, slices.Concat(environment, []string{"LC_ALL=C.UTF-8", "HOME=" + dir})
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("ask Spark: %w\n%s", err, output[max(0, len(output)-4000):])
	}
	answered, err := os.ReadFile(filepath.Join(dir, "answers.json"))
	if err != nil {
		return nil, err
	}
	return answers, json.Unmarshal(answered, &answers)
}
