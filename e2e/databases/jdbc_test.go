package databases_test

import (
	"bytes"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

const jdbcProgram = `import os
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
login = {"user": os.environ["LOGIN"], "password": os.environ["WORD"]}
for url in os.environ["URLS"].split():
    read = lambda **options: spark.read.format("jdbc").options(url=url, **login, **options).load()
    kinds = spark.read.jdbc(url, "kinds", properties=login)
    print(kinds.schema.simpleString())
    print(*kinds.where("id = 1").first(), sep="|")
    kinds.write.mode("overwrite").parquet("copy")
    print(
        spark.read.parquet("copy").count(),
        read(query="SELECT max(id) AS top FROM kinds", customSchema="top STRING").first(),
        read(dbtable="(SELECT id FROM kinds) k", partitionColumn="id", lowerBound=5, upperBound=6, numPartitions=2).count(),
        spark.read.jdbc(url, "kinds", predicates=["id = 1", "id < 3"], properties=login).count(),
        read(dbtable="kinds", preferTimestampNTZ=True).selectExpr("string(max(wall))").first()[0])
`

// The types are those of the tables in Spark's guide to JDBC.
const (
	fromMySQL = "struct<id:int,flag:boolean,tiny:tinyint,one:boolean,bits:binary,born:date,wall:timestamp,clock:timestamp,price:decimal(9,2)>\n" +
		"1|True|2|True|b'\\x01\\x02'|1999-01-01|2024-01-02 03:04:05|1970-01-01 06:07:08|1.50\n"
	fromPostgreSQL = "struct<id:int,one:boolean,cash:double,ratio:decimal(38,18),price:decimal(9,2),wall:timestamp,clock:timestamp,walls:array<timestamp>>\n" +
		"1|True|1.25|0.333333333333333333|1.50|2024-01-02 03:04:05|1970-01-01 06:07:08|[datetime.datetime(2024, 1, 2, 0, 0)]\n"
	fromEither = "3 Row(top='3') 3 3 2024-01-02 03:04:05\n"
)

func TestAProgramReadsWithSparksTypesAndKeepsNoPassword(t *testing.T) {
	const password = "hunter2&secret"
	mysql := []string{
		"CREATE TABLE kinds (id INT PRIMARY KEY, flag BOOLEAN, tiny TINYINT, one BIT(1), bits BIT(12), born YEAR, wall DATETIME, clock TIME, price DECIMAL(9,2))",
		"INSERT INTO kinds VALUES (1, 2, 2, 1, 258, 1999, '2024-01-02 03:04:05', '06:07:08', 1.5)",
		"CREATE USER spark IDENTIFIED BY '" + password + "'", "GRANT SELECT ON *.* TO spark",
	}
	setUp := map[string][]string{mySQL: mysql, mariaDB: mysql, postgreSQL: {
		"CREATE TABLE kinds (id int, one bit(1), cash money, ratio numeric, price numeric(9,2), wall timestamp, clock time, walls timestamp[])",
		"INSERT INTO kinds VALUES (1, '1', 1.25, 1 / 3.0, 1.5, '2024-01-02 03:04:05', '06:07:08', '{2024-01-02}')",
		"CREATE USER spark PASSWORD '" + password + "'", "GRANT SELECT ON kinds TO spark",
	}}
	var urls []string
	for _, system := range everySystem {
		server := must(running[system].NewDatabase(t.Context()))
		for _, statement := range append(setUp[system], "INSERT INTO kinds (id) VALUES (2), (3)") {
			if err := server.Exec(t.Context(), statement); err != nil {
				t.Fatal(err)
			}
		}
		urls = append(urls, "jdbc:"+strings.ToLower(system)+"://"+server.URL.Host+server.URL.Path+"?password="+url.QueryEscape(password))
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "etl.py"), []byte(jdbcProgram), 0o600); err != nil {
		t.Fatal(err)
	}
	var problems bytes.Buffer
	command := exec.Command(must(servers.Millrace()), "run", "etl.py")
	command.Dir = dir
	command.Stderr = &problems
	command.Env = []string{"HOME=" + dir, "TZ=UTC", "PYSPARK_PYTHON=" + must(servers.PySpark())}
	command.Env = append(command.Env, "LOGIN=spark", "WORD="+password, "URLS="+strings.Join(urls, " "))
	output, err := command.Output()
	want := fromMySQL + fromEither + fromMySQL + fromEither + fromPostgreSQL + fromEither
	if string(output) != want || err != nil {
		t.Errorf("got\n%s\nwant\n%s\n%s", output, want, &problems)
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(must(os.ReadFile(path)), []byte("hunter2")) {
			t.Errorf("%s holds the password", path)
		}
		return err
	})
	if err != nil || strings.Contains(problems.String(), "hunter2") {
		t.Errorf("%v\n%s", err, &problems)
	}
}
