package databases_test

import (
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestTablesInMySQL(t *testing.T) {
	on(t, mysqlFamily, func(t *testing.T, f fixture) {
		newTarget := f.targets(t)
		for name, test := range map[string]func(*testing.T, fixture, connectortest.Target){
			"all survives an overwrite": allSurvivesInMySQL,
			"foreign keys":              foreignKeysInMySQL,
			"a table refers to itself":  selfReferenceInMySQL,
			"rows that it would skip":   skippedRowsFailTheLoad,
			"a second foreign key":      secondForeignKey,
			"collations":                keysAreComparedByTheirBytes,
			"no table to load":          viewsAndOtherEnginesAreRefused,
			"grants":                    grantsInMySQL,
			"a first load":              firstLoadInMySQL,
			"equal rows":                twinsDoNotMeetOtherRows,
			"another writer":            anotherWriterInMySQL,
		} {
			t.Run(name, func(t *testing.T) { test(t, f, newTarget(t)) })
		}
	})
}

func allSurvivesInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s,\nmine', v VARCHAR(9), loud TEXT AS (upper(v)) STORED, KEY (v));
		CREATE VIEW v AS SELECT id, loud FROM t; INSERT INTO t (v) VALUES ('old'); CREATE TABLE log (what TEXT);
		CREATE TRIGGER added AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.v)`)
	before := tg.Ask(t, "SHOW CREATE TABLE t")
	l := connectortest.NewLoad(t, tg, contracts.Overwrite, "id bigint, v string", "SELECT 5000000000, 'new'")
	l.Write.OnSchemaChange = contracts.Evolve
	l.Run()
	widened := strings.NewReplacer("int(11)", "bigint(20)", " int ", " bigint ", "INCREMENT=2", "INCREMENT=5000000001")
	tg.Expect(t, "SHOW CREATE TABLE t", widened.Replace(before))
	tg.Expect(t, "SELECT * FROM v, log", "5000000000\tNEW\tnew")
}

func foreignKeysInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	for _, action := range []string{"RESTRICT", "CASCADE", "SET NULL"} {
		f.run(t, `DROP TABLE IF EXISTS child, t; CREATE TABLE t (id INT UNIQUE, v VARCHAR(9), note VARCHAR(9) DEFAULT 'none');
			CREATE TABLE child (parent INT, CONSTRAINT points FOREIGN KEY (parent) REFERENCES t (id) ON DELETE `+action+`);
			INSERT INTO t VALUES (1, 'a', 'one'), (2, 'b', 'two'); INSERT INTO child VALUES (1)`)
		outcome := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "VALUES (1, 'b'), (3, 'c')").Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 2, Removed: 2})
		connectortest.Upsert(t, tg, "id", pairs, "SELECT 1, 'x'").Run()
		_, err := connectortest.ReplaceWhere(t, tg, "id % 2 = 1", pairs, "SELECT 3, 'b'").Try()
		wantError(t, err, "points", "unchanged")
		tg.Expect(t, "SELECT t.* FROM t, child WHERE parent = 1 ORDER BY id", "1\tx\tnone\n3\tc\tnone")
	}
}

func selfReferenceInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id INT PRIMARY KEY, boss INT, CONSTRAINT reports FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE);
		INSERT INTO t VALUES (1, NULL), (2, 1)`)
	const ddl = "id int, boss int"
	connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, "VALUES (2, 4), (3, 4)", "SELECT 4, NULL").Run()
	connectortest.Upsert(t, tg, "id", ddl, "VALUES (5, 6), (6, 4)").Run()
	_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, "SELECT 5, 4").Try()
	wantError(t, err, "reports")
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "2\t4\n3\t4\n4\t\\N\n5\t6\n6\t4")

	// Rows that point at each other can go together, though the server checks them one by one.
	f.run(t, `ALTER TABLE t DROP FOREIGN KEY reports; ALTER TABLE t ADD CONSTRAINT answers FOREIGN KEY (boss) REFERENCES t (id);
		INSERT INTO t VALUES (7, 6), (8, 7), (9, 7); UPDATE t SET boss = 8 WHERE id = 7`)
	for _, where := range []string{"id IN (1, 7, 8)", "id = 1 OR boss > 6"} {
		_, err = connectortest.ReplaceWhere(t, tg, where, ddl, "SELECT 1, NULL").Try()
		wantError(t, err, "answers", "unchanged")
	}
	outcome := connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, "VALUES (2, 1), (1, NULL)").Run()
	connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 2, Removed: 8})
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "1\t\\N\n2\t1")
}

func skippedRowsFailTheLoad(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE t (id INT UNIQUE, v TEXT, parent INT,
		CONSTRAINT positive CHECK (id > 0), CONSTRAINT points FOREIGN KEY (parent) REFERENCES parent (id)); INSERT INTO t (id) VALUES (1)`)
	for word, row := range map[string]string{"Duplicate entry '1'": "1, NULL", "positive": "-1, NULL", "points": "3, 9"} {
		_, err := connectortest.NewLoad(t, tg, contracts.Append, "id int, parent int", "SELECT 2, NULL", "SELECT "+row).Try()
		wantError(t, err, word, "unchanged")
	}
	tg.Expect(t, "SELECT id FROM t", "1")
}

func keysAreComparedByTheirBytes(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE t (id INT, v VARCHAR(9) COLLATE latin1_swedish_ci, KEY (v)); INSERT INTO t VALUES (1, 'e'), (2, 'E'), (3, 'e '), (4, 'é')")
	connectortest.ExpectOutcome(t, connectortest.Upsert(t, tg, "v", pairs, "VALUES (5, 'E'), (6, 'É')").Run(), contracts.WriteOutcome{Added: 2, Removed: 1})
	l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, pairs, "SELECT 7, 'e'")
	l.Write.PartitionBy = []string{"v"}
	l.Run()
	connectortest.ReplaceWhere(t, tg, "v = 'é'", pairs, "SELECT 8, 'é'").Run()
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "3\te \n5\tE\n6\tÉ\n7\te\n8\té")

	f.run(t, "DELETE FROM t WHERE id <> 7; ALTER TABLE t ADD UNIQUE (v)")
	_, err := connectortest.Upsert(t, tg, "v", pairs, "SELECT 9, 'E'").Try()
	wantError(t, err, "Duplicate entry 'E'", "collation")
	tg.Expect(t, "SELECT * FROM t", "7\te")
}

func viewsAndOtherEnginesAreRefused(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE other (n INT) ENGINE = MyISAM; CREATE VIEW t AS SELECT * FROM other")
	_, err := connectortest.Numbers(t, tg, contracts.Append).Try()
	wantError(t, err, "is a view")
	tg.Write.Table = "other"
	_, err = connectortest.Numbers(t, tg, contracts.Append).Try()
	wantError(t, err, "MyISAM", "ENGINE = InnoDB")
}

func grantsInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	connectortest.Numbers(t, tg, contracts.Append).Run()
	name := f.server.Name()
	limited := f.as(t, "GRANT SELECT, INSERT, UPDATE ON t TO READER")
	tg.Sink = limited.sink()
	refused := connectortest.Numbers(t, tg, contracts.Append)
	wantError(t, errors.Join(refused.Prepare(), refused.Stage(), refused.Seal()), "SELECT, INSERT, DELETE ON", "_millrace_state")
	f.run(t, "GRANT SELECT, INSERT, DELETE ON _millrace_state TO "+name+"u")
	connectortest.Numbers(t, tg, contracts.Append).Run()
	wantError(t, connectortest.Numbers(t, tg, contracts.Overwrite).Prepare(), "DELETE command denied", "grant")
	_, err := connectortest.Upsert(t, tg, "n", "n bigint", "SELECT 1").Try()
	wantError(t, err, "CREATE TEMPORARY TABLES")

	tg.Sink = f.at(func(location *url.URL) { location.Path = "" }).sink()
	wantError(t, connectortest.Numbers(t, tg, contracts.Overwrite).Prepare(), "DATABASE.TABLE")
	tg.Write.Table = name + ".t"
	connectortest.Numbers(t, tg, contracts.Overwrite).Run()
	tg.Expect(t, connectortest.CountAndSum, "10\t45")
}

func firstLoadInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	if f.system == mySQL {
		f.setGlobal(t, "sql_require_primary_key", "1")
		tg.Sink = f.at(func(*url.URL) {}).sink()
	}
	// The index cannot be made, when the rows are committed and the table has yet to get its name.
	var columns, values []string
	for letter := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyzABCDEFGH", "") {
		columns = append(columns, letter+strings.Repeat("_", len(columns)))
		values = append(values, "1")
	}
	wide := connectortest.Upsert(t, tg, strings.Join(columns, " "), strings.Join(columns, " int, ")+" int", "SELECT "+strings.Join(values, ", "))
	_, err := wide.Try()
	wantError(t, err, "key parts", "unchanged")
	tg.ExpectTables(t, "")
	if state := must(tg.Sink.Sidecar(wide.Call()).Published(t.Context(), wide.ID)); state != connector.Unpublished {
		t.Errorf("the sidecar has the load as %d", state)
	}
	for range 2 {
		connectortest.Upsert(t, tg, "id", pairs, "SELECT 1, 'a'").Run()
	}
	tg.Expect(t, "SELECT * FROM t", "1\ta")
}

// An updated twin becomes equal to another row that the statement updates.
func twinsDoNotMeetOtherRows(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE t (n INT, f FLOAT); INSERT INTO t VALUES (1, 1), (1, 1), (2, 1), (3, 1), (3, 1.0000001)")
	outcome := tg.Changing().Change(t, "n int", "SELECT n + 1, "+connectortest.Updating+" FROM t WHERE f = 1").Run()
	connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 4, Removed: 4, Updated: 4})
	tg.Expect(t, "SELECT group_concat(n ORDER BY f, n) FROM t", "2,2,3,4,3")
}

func anotherWriterInMySQL(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b');
		CREATE TABLE child (parent INT, CONSTRAINT points FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE)`)
	l := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 1, 'x'")
	connectortest.Must(t, l.UpToPublish())
	other := f.begin(t, sql.LevelRepeatableRead, "INSERT INTO child VALUES (2)")
	ended := make(chan error, 1)
	go func() {
		_, err := l.Publish()
		ended <- errors.Join(err, l.Discard())
	}()
	for len(ended) == 0 && tg.Ask(t, "SELECT count(*) FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'") == "0" {
		time.Sleep(150 * time.Millisecond) // The server renews that table only once it has gone unread for a tenth of a second.
	}
	connectortest.Must(t, other.Commit())
	wantError(t, <-ended, "points")
	tg.Expect(t, "SELECT parent, v FROM child, t WHERE id = 1", "2\ta")
}
