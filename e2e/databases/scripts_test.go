package databases_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// runFile runs a script or a program in which the fixture's database is the connection db, and returns what it prints.
func (f fixture) runFile(t *testing.T, name, text string, arguments ...string) (output string, err error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var problems strings.Builder
	command := exec.Command(must(servers.Millrace()), append([]string{"run", name}, arguments...)...)
	command.Dir = dir
	command.Stderr = &problems
	command.Env = []string{"HOME=" + dir, "TZ=UTC", "PYSPARK_PYTHON=" + must(servers.PySpark()), "MILLRACE_CONNECTION_DB=" + f.server.URL.String()}
	printed, err := command.Output()
	if err != nil {
		err = errors.New(problems.String())
	}
	return string(printed), err
}

const changingScript = `CREATE TABLE $.t AS SELECT 0 AS id, true AS yes, timestamp'2024-01-01 10:00:00' AS seen, array(named_struct('a', 1Y)) AS nested;
CREATE OR REPLACE TABLE $.t AS SELECT 9 AS id, true AS yes, timestamp'2024-01-01 10:00:00' AS seen, array(named_struct('a', 1Y)) AS nested;
INSERT OVERWRITE $.t SELECT id, id > 1, timestamp_seconds(id), NULL FROM range(4);
UPDATE $.t SET id = id + 10 WHERE yes;
DELETE FROM $.t WHERE seen = timestamp_seconds(1);
INSERT INTO $.people (name) VALUES ('ann'), ('bob');
MERGE INTO $.people p USING (SELECT id + 1 AS id FROM $.t) s ON p.id = s.id
WHEN MATCHED THEN UPDATE SET name = upper(name)
WHEN NOT MATCHED AND s.id = 13 THEN INSERT (name) VALUES ('cy');
CREATE TABLE $.gone (n INT);
DROP TABLE $.gone;
`

func TestAScriptChangesTables(t *testing.T) {
	on(t, []string{mySQL, postgreSQL}, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		f.run(t, "CREATE TABLE people (id "+f.either("INT AUTO_INCREMENT", "serial")+" PRIMARY KEY, name varchar(9), kind varchar(9) DEFAULT 'new')")
		named := strings.NewReplacer("$", "db."+f.either(f.server.Name(), "public"))
		if _, err := f.runFile(t, "etl.sql", named.Replace(changingScript)); err != nil {
			t.Fatal(err)
		}
		tg.Expect(t, "SELECT id FROM t ORDER BY id", "0\n12\n13")
		tg.Expect(t, "SELECT name, kind FROM people ORDER BY id", "ANN\tnew\nbob\tnew\ncy\tnew")
		tg.ExpectTables(t, "people t")
		_, err := f.runFile(t, "etl.sql", named.Replace("INSERT INTO $.people VALUES (7, 'di', DEFAULT)"))
		wantError(t, err, "the column kind has a default")
	})
}

const savingProgram = `import sys
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
url = sys.argv[1]
rows = spark.range(2).selectExpr("id", "id = 1 AS yes", "timestamp_micros(id) AS seen")
rows.write.jdbc(url, "t")
try:
    rows.write.jdbc(url, "t")
except AnalysisException as error:
    print(error.getCondition())
rows.write.jdbc(url, "t", "ignore")
stored = spark.read.jdbc(url, "t")
stored.selectExpr("seen", "yes", "id + 10 AS id").write.format("jdbc").options(url=url, dbtable="t").mode("overwrite").save()
rows.select("id").limit(1).write.jdbc(url, "t", "append")
print(stored.dtypes, stored.where("yes").count())
rows.select("seen").write.option("serverTimezone", "Asia/Kolkata").jdbc(url, "walls", "append")
`

func TestAProgramWritesByJDBC(t *testing.T) {
	on(t, []string{mySQL, postgreSQL}, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		f.run(t, "CREATE TABLE walls (seen "+f.either("DATETIME(6)", "timestamp")+", kind varchar(9) DEFAULT 'new')")
		output, err := f.runFile(t, "etl.py", savingProgram, "--", "jdbc:"+strings.ToLower(f.system)+"://"+f.server.URL.Host+f.server.URL.Path)
		if err != nil || output != "TABLE_OR_VIEW_ALREADY_EXISTS\n[('id', 'bigint'), ('yes', 'boolean'), ('seen', 'timestamp')] 1\n" {
			t.Fatalf("%s\n%v", output, err)
		}
		tg.Expect(t, "SELECT id FROM t ORDER BY id", "0\n10\n11")
		tg.Expect(t, "SELECT CONCAT(max(seen)), min(kind) FROM walls", "1970-01-01 05:30:00.000001\tnew")
	})
}
