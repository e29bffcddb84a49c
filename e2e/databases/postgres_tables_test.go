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
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

func TestTablesInPostgreSQL(t *testing.T) {
	onPostgres(t, map[string]func(*testing.T, fixture, connectortest.Target){
		"all survives an overwrite":  allSurvivesAnOverwrite,
		"foreign keys":               foreignKeys,
		"a table refers to itself":   selfReference,
		"a second foreign key":       secondForeignKey,
		"inherited":                  foreignKeyToAnHeir,
		"partitioned":                partitionedTable,
		"constraints and triggers":   constraintsAndTriggers,
		"grants":                     grants,
		"readers":                    readersSeeOldOrNew,
		"other writers":              otherWriters,
		"locks":                      locksAreWaitedFor,
		"late and repeated attempts": lateAttempts,
		"sidecar":                    sidecarInPostgres,
	})
}

const pairs = "id int, v string"

func allSurvivesAnOverwrite(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text, serial serial, loud text GENERATED ALWAYS AS (upper(v)) STORED);
		CREATE INDEX ON t (v); GRANT SELECT ON t TO PUBLIC; CREATE VIEW v AS SELECT id, loud FROM t; INSERT INTO t (v) VALUES ('old');
		CREATE TABLE log (what text); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (TG_OP); RETURN NULL; END';
		CREATE TRIGGER noting AFTER INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note()`)
	const definition = "SELECT oid, relacl::text, (SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass) FROM pg_class WHERE relname = 't'"
	before := tg.Ask(t, definition)
	connectortest.ExpectNotes(t, connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 7, 'new'").Run(), "t_id_seq on to 7")
	tg.Expect(t, definition, before)
	tg.Expect(t, "SELECT what FROM log", "DELETE\nINSERT")
	f.run(t, "INSERT INTO t (v) VALUES ('next')")
	connectortest.ExpectNotes(t, connectortest.Upsert(t, tg, "v", pairs, "VALUES (7, 'new'), (2, 'low')").Run())
	tg.Expect(t, "SELECT * FROM v ORDER BY id", "2\tLOW\n7\tNEW\n8\tNEXT")
	_, err := connectortest.Upsert(t, tg, "v", pairs, "SELECT 9, 'new'").Try()
	wantError(t, err, `"id"`, "BY DEFAULT")

	wider := connectortest.NewLoad(t, tg, contracts.Append, "id bigint", "SELECT 5000000000")
	wider.Write.OnSchemaChange = contracts.Evolve
	_, err = wider.Try()
	wantError(t, err, "view v", "drop what depends")
}

func foreignKeys(t *testing.T, f fixture, tg connectortest.Target) {
	for _, action := range []string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL"} {
		f.run(t, `DROP TABLE IF EXISTS t, child; CREATE TABLE t (id int UNIQUE, v text UNIQUE, note text DEFAULT 'none');
			CREATE TABLE child (parent int REFERENCES t (id) ON DELETE `+action+`);
			INSERT INTO t VALUES (1, 'a', 'one'), (2, 'b', 'two'), (NULL, 'c', ''); INSERT INTO child VALUES (1)`)
		connectortest.ExpectOutcome(t, connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "VALUES (1, 'b'), (3, 'c'), (NULL, 'a')").Run(),
			contracts.WriteOutcome{Added: 3, Removed: 3})
		connectortest.ExpectOutcome(t, connectortest.ReplaceWhere(t, tg, "id < 3", pairs, "VALUES (1, 'B'), (2, 'b')").Run(),
			contracts.WriteOutcome{Added: 2, Removed: 1})
		connectortest.Upsert(t, tg, "id", pairs, "SELECT 1, 'x'").Run()
		for ddl, rows := range map[string]string{pairs: "SELECT 2, 'b'", "v string": "SELECT 'x'"} {
			_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, rows).Try()
			wantError(t, err, "child_parent_fkey", "(1)", "unchanged")
		}
		_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "VALUES (1, 'x'), (1, 'y')").Try()
		wantError(t, err, "duplicate key", "(1)")
		tg.Expect(t, "SELECT t.* FROM t, child WHERE parent = 1 ORDER BY id", "1\tx\tnone\n2\tb\tnone\n3\tc\tnone\n\\N\ta\tnone")
	}
}

func selfReference(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1), (3, 1)")
	const ddl = "id int, boss int"
	connectortest.ExpectOutcome(t, connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, "VALUES (2, 4), (5, 4)", "SELECT 4, NULL").Run(),
		contracts.WriteOutcome{Added: 3, Removed: 3})
	connectortest.ExpectOutcome(t, connectortest.Upsert(t, tg, "id", ddl, "VALUES (2, 6), (6, 4)").Run(), contracts.WriteOutcome{Added: 2, Removed: 1})
	_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, ddl, "SELECT 5, 4").Try()
	wantError(t, err, "t_boss_fkey")
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "2\t6\n4\t\\N\n5\t4\n6\t4")

	// A unique value passes to another row, and a row points at one in a later chunk.
	f.run(t, "ALTER TABLE t ADD mail text UNIQUE; UPDATE t SET mail = id")
	connectortest.NewLoad(t, tg, contracts.Overwrite, ddl+", mail string", "VALUES (2, 7, '5')", "VALUES (7, NULL, '2')").Run()
	connectortest.NewLoad(t, tg, contracts.Append, ddl, "SELECT 8, 9", "SELECT 9, 2").Run()
	tg.Expect(t, "SELECT concat_ws(' ', id, boss, mail) FROM t ORDER BY id", "2 7 5\n7 2\n8 9\n9 2")
}

// secondForeignKey also runs on MySQL. Rows are matched by one key, and the other must not change what points at it.
func secondForeignKey(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id int PRIMARY KEY, v varchar(9) UNIQUE); CREATE TABLE child (id int, v varchar(9),
		CONSTRAINT by_id FOREIGN KEY (id) REFERENCES t (id), CONSTRAINT by_v FOREIGN KEY (v) REFERENCES t (v) ON UPDATE SET NULL);
		INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES (1, 'b')`)
	for _, rows := range []string{"VALUES (1, 'a'), (2, 'z')", "VALUES (1, 'a'), (2, NULL)"} {
		_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, rows).Try()
		wantError(t, err, "unchanged", "(v) = (b)", "by_v")
	}
	connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "VALUES (1, 'x'), (2, 'b')").Run()
	tg.Expect(t, "SELECT * FROM child JOIN t ON t.id = child.id", "1\tb\t1\tx")
}

func foreignKeyToAnHeir(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id int, v text); CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (t);
		CREATE TABLE child (id int REFERENCES heir ON DELETE CASCADE); INSERT INTO heir VALUES (1, 'a'); INSERT INTO child VALUES (1)`)
	connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 1, 'b'").Run()
	_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 2, 'c'").Try()
	wantError(t, err, "child_id_fkey")
	tg.Expect(t, "SELECT * FROM t JOIN child USING (id)", "1\tb")
}

func partitionedTable(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id int, day date) PARTITION BY RANGE (day); CREATE TABLE jan PARTITION OF t FOR VALUES FROM ('2024-01-01') TO ('2024-02-01');
		CREATE TABLE feb PARTITION OF t FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
		INSERT INTO t VALUES (1, '2024-01-01'), (2, '2024-01-31'), (3, '2024-02-01'), (3, '2024-02-02'), (4, '2024-02-29')`)
	const ddl = "id int, day date"
	overwrite := func(by, rows string) (contracts.WriteOutcome, error) {
		l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, ddl, rows)
		l.Write.PartitionBy = []string{by}
		return l.Try()
	}
	connectortest.ExpectOutcome(t, must(overwrite("day", "SELECT 5, '2024-02-29'")), contracts.WriteOutcome{Added: 1, Removed: 1})
	connectortest.ExpectOutcome(t, must(overwrite("months(day)", "SELECT 6, '2024-01-15'")), contracts.WriteOutcome{Added: 1, Removed: 2})
	_, err := overwrite("day", "SELECT 7, '2024-03-01'")
	wantError(t, err, "no partition", "2024-03-01")
	_, err = overwrite("id % 2", "SELECT 7, '2024-01-01'")
	wantError(t, err, "id % 2", "replace_where")
	connectortest.Upsert(t, tg, "id", ddl, "SELECT 3, '2024-01-02'").Run()
	tg.Changing().Change(t, "day date", "SELECT '2024-02-03', "+connectortest.Updating+" FROM t WHERE id = 6").Run()
	tg.Expect(t, "SELECT id, tableoid::regclass::text FROM t ORDER BY id", "3\tjan\n5\tfeb\n6\tfeb")
}

func constraintsAndTriggers(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false); CREATE TABLE parent (id int PRIMARY KEY);
		CREATE TABLE t (id int UNIQUE CHECK (id > 0), v text COLLATE anycase, parent int REFERENCES parent DEFERRABLE); INSERT INTO t VALUES (1, 'a');
		CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER skipping BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 13) EXECUTE FUNCTION skip();
		CREATE TRIGGER quiet BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`)
	appending := func(ddl, rows string) *connectortest.Load {
		return connectortest.NewLoad(t, tg, contracts.Append, ddl, rows)
	}
	for words, l := range map[string]*connectortest.Load{
		"t_id_key (id)=(1) upsert": appending(pairs, "SELECT 1, 'b'"),
		"t_id_check (-1,":          appending(pairs, "SELECT -1, 'b'"),
		"t_parent_fkey (9)":        appending("parent int", "SELECT 9"),
		"2 took trigger":           appending(pairs, "VALUES (12, 'b'), (13, 'c')"),
		"took trigger":             connectortest.Upsert(t, tg, "id", pairs, "VALUES (1, 'b'), (13, 'c')"),
		"duplicate compares":       connectortest.Upsert(t, tg, "v", pairs, "VALUES (2, 'a'), (3, 'A')"),
	} {
		_, err := l.Try()
		wantError(t, err, strings.Fields(words)...)
		if !errors.Is(err, connector.ErrUnchanged) || retryable.Is(err) {
			t.Errorf("not known to be final and harmless: %v", err)
		}
	}
	connectortest.ExpectOutcome(t, connectortest.Upsert(t, tg, "id", pairs, "SELECT 1, 'a'").Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	connectortest.Upsert(t, tg, "v", pairs, "SELECT 2, 'A'").Run()
	tg.Expect(t, "SELECT id, v FROM t", "2\tA")
}

// This has a database of its own, since each has one other user.
func TestSkippedRowsInPostgreSQL(t *testing.T) {
	onPostgres(t, map[string]func(*testing.T, fixture, connectortest.Target){"fail the load": skippedChangesFailTheLoad})
}

func skippedChangesFailTheLoad(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, `CREATE TABLE t (id int, v text, extra json, fee money) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF t DEFAULT;
		CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'; GRANT USAGE ON SCHEMA public TO PUBLIC`)
	const ddl, stored = "id int, v string, extra string, fee int", "(1, 'a', '{}', 5)"
	connectortest.NewLoad(t, tg, contracts.Append, ddl, "VALUES "+stored).Run()
	tg.Sink = f.as(t, "GRANT ALL ON t, _millrace_state TO READER").sink()
	for _, obstacle := range []string{
		"CREATE TRIGGER keep BEFORE UPDATE OR DELETE ON rest FOR EACH ROW EXECUTE FUNCTION skip()",
		"DROP TRIGGER keep ON rest; CREATE RULE u AS ON UPDATE TO t DO INSTEAD NOTHING; CREATE RULE d AS ON DELETE TO t DO INSTEAD NOTHING",
		`DROP RULE u ON t; DROP RULE d ON t; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
			CREATE POLICY s ON t FOR SELECT USING (true); CREATE POLICY i ON t FOR INSERT WITH CHECK (true)`,
	} {
		f.run(t, obstacle)
		_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 2, 'b'").Try()
		wantError(t, err, "unchanged", "did not delete 1")
		_, err = connectortest.Upsert(t, tg, "id", pairs, "VALUES (1, 'A'), (2, 'b')").Try()
		wantError(t, err, "unchanged", "did not update 1")
		connectortest.Upsert(t, tg, "id", ddl, "VALUES "+stored).Run()
	}
	tg.Expect(t, "SELECT id, v FROM t", "1\ta")

	// A trigger may change the values that it is given.
	f.run(t, `ALTER TABLE t DISABLE ROW LEVEL SECURITY; CREATE TRIGGER loud BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION skip();
		CREATE OR REPLACE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = upper(NEW.v); RETURN NEW; END'`)
	connectortest.Upsert(t, tg, "id", pairs, "SELECT 1, 'b'").Run()
	tg.Expect(t, "SELECT id, v FROM t", "1\tB")
}

func grants(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'hidden'); GRANT USAGE ON SCHEMA public TO PUBLIC")
	user := f.server.Name() + "u"
	tg.Sink = f.as(t, "GRANT INSERT ON t TO READER").sink()
	err := connectortest.Upsert(t, tg, "id", pairs).Prepare()
	wantError(t, err, `GRANT CREATE ON SCHEMA "public" TO `+user, `GRANT UPDATE ON TABLE "public"."t"`)

	// The user needs no more than the message names, if someone else creates the table of records.
	_, create, _ := strings.Cut(err.Error(), "someone may run ")
	create, _, _ = strings.Cut(create, ", and grant")
	f.run(t, create+"; GRANT SELECT, INSERT, DELETE ON _millrace_state TO "+user)
	connectortest.NewLoad(t, tg, contracts.Append, pairs, "SELECT 2, 'a'").Run()
	f.run(t, "GRANT SELECT, UPDATE, DELETE ON t TO "+user+"; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (id > 1)")
	connectortest.NewLoad(t, tg, contracts.Overwrite, pairs, "SELECT 3, 'b'").Run()
	connectortest.Upsert(t, tg, "id", pairs, "SELECT 3, 'c'").Run()
	wider := connectortest.NewLoad(t, tg, contracts.Append, "id int, more int", "SELECT 4, 4")
	wider.Write.OnSchemaChange = contracts.Evolve
	_, err = wider.Try()
	wantError(t, err, "owner")
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "1\thidden\n3\tc")

	f.run(t, "ALTER TABLE t ADD n serial, ADD m int GENERATED ALWAYS AS IDENTITY")
	wantError(t, connectortest.NewLoad(t, tg, contracts.Append, pairs).Prepare(), "granted: GRANT USAGE ON SEQUENCE t_n_seq TO "+user+";")
	f.run(t, "CREATE SEQUENCE unowned; ALTER TABLE t ALTER id SET DEFAULT nextval('unowned'); GRANT ALL ON unowned TO "+user+"; GRANT SELECT ON t_n_seq TO "+user)
	connectortest.ExpectNotes(t, connectortest.NewLoad(t, tg, contracts.Append, "id int, n int", "SELECT 5, 9").Run(), "unowned on to 5", "t_n_seq is behind 9")
}

// begin starts another client's transaction with some statements.
func (f fixture) begin(t *testing.T, level sql.IsolationLevel, statements string) *sql.Tx {
	pool := must(f.server.Open())
	other := must(pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: level}))
	t.Cleanup(func() {
		_ = other.Rollback() // It may have ended.
		_ = pool.Close()
	})
	must(other.ExecContext(t.Context(), statements))
	return other
}

func readersSeeOldOrNew(t *testing.T, f fixture, tg connectortest.Target) {
	connectortest.Numbers(t, tg, contracts.Append).Run()
	readers := []*sql.Tx{f.begin(t, sql.LevelRepeatableRead, "SELECT 1"), f.begin(t, sql.LevelRepeatableRead, "TABLE t")}
	connectortest.NewLoad(t, tg, contracts.Overwrite, "n bigint", "SELECT 1").Run()
	for _, reader := range readers {
		var rows int
		if err := reader.QueryRowContext(t.Context(), "SELECT count(*) FROM t").Scan(&rows); err != nil || rows != 10 {
			t.Errorf("a reader with an older snapshot has %d rows: %v", rows, err)
		}
	}
}

// publishBehind starts to publish a load, and returns once that waits for a lock. The result is its error.
func publishBehind(t *testing.T, tg connectortest.Target, l *connectortest.Load) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := l.Publish()
		ended <- err
	}()
	for tg.Ask(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == "0" {
		select {
		case err := <-ended:
			t.Fatalf("the load did not wait: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return ended
}

func otherWriters(t *testing.T, f fixture, tg connectortest.Target) {
	for _, c := range []struct{ statement, want string }{
		{"UPDATE t SET v = 9 WHERE id = 1", "1 9, 2 5, 3 5"},
		{"INSERT INTO t VALUES (3, 9), (4, 0)", "1 5, 2 5, 3 9, 4 0"},
		{"DELETE FROM t WHERE id = 2", "1 5, 2 5, 3 5"},
	} {
		f.run(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 1)")
		l := connectortest.Upsert(t, tg, "id", "id int, v int", "VALUES (1, 5), (2, 5), (3, 5)")
		l.Write.LatestBy = []string{"v"}
		connectortest.Must(t, l.UpToPublish())
		other := f.begin(t, sql.LevelReadCommitted, c.statement)
		ended := publishBehind(t, tg, l)
		connectortest.Must(t, other.Commit())
		connectortest.Must(t, <-ended)
		tg.Expect(t, "SELECT string_agg(id || ' ' || v, ', ' ORDER BY id) FROM t", c.want)
	}

	// The server picks the victim of a deadlock by its timers, so a trigger stands in for one. It strikes once.
	f.run(t, `CREATE SEQUENCE tries; CREATE FUNCTION strike() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN IF nextval(''tries'') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END';
		CREATE TRIGGER striking AFTER DELETE ON t EXECUTE FUNCTION strike()`)
	connectortest.NewLoad(t, tg, contracts.Overwrite, "id int, v int", "SELECT 1, 1").Run()
	tg.Expect(t, "SELECT last_value FROM tries", "2")

	// An open transaction that touches other rows holds nothing up.
	other := f.begin(t, sql.LevelReadCommitted, "INSERT INTO t VALUES (10, 0)")
	connectortest.Upsert(t, tg, "id", "id int, v int", "SELECT 11, 0").Run()
	connectortest.Must(t, other.Commit())
	tg.Expect(t, "SELECT id FROM t WHERE id > 9 ORDER BY id", "10\n11")
}

func locksAreWaitedFor(t *testing.T, f fixture, tg connectortest.Target) {
	connectortest.Numbers(t, tg, contracts.Append).Run()
	tg.Sink = f.at(func(location *url.URL) { location.RawQuery = "lock_timeout=50ms" }).sink()
	l := connectortest.Numbers(t, tg, contracts.Overwrite)
	connectortest.Must(t, l.UpToPublish())
	other := f.begin(t, sql.LevelReadCommitted, "LOCK TABLE t IN SHARE MODE")
	_, err := l.Publish()
	wantError(t, err, "unchanged", "holds a lock", "lock_timeout=")
	if retryable.Is(err) || !errors.Is(err, connector.ErrUnchanged) {
		t.Errorf("would be waited for again, or be in doubt: %v", err)
	}
	connectortest.Must(t, other.Rollback())
	tg.Expect(t, connectortest.CountAndSum, "10\t45")
}

func lateAttempts(t *testing.T, f fixture, tg connectortest.Target) {
	// Staging that has gone is no loss, and an attempt after the end makes none.
	first := connectortest.Numbers(t, tg, contracts.Append)
	connectortest.Must(t, errors.Join(first.Prepare(), first.Stage(), first.Discard(), first.Stage(), first.Seal()))
	must(first.Publish())
	connectortest.Must(t, errors.Join(first.Discard(), first.Stage()))
	connectortest.ExpectOutcome(t, must(first.Publish()), contracts.WriteOutcome{Created: true, Added: 10})

	discarded := connectortest.Numbers(t, tg, contracts.Overwrite)
	connectortest.Must(t, errors.Join(discarded.UpToPublish(), discarded.Discard()))
	_, err := discarded.Publish()
	wantError(t, err, "discarded")

	// A second attempt waits for the first, which is held up by a lock, and finds its record.
	twice := connectortest.Numbers(t, tg, contracts.Append)
	connectortest.Must(t, twice.UpToPublish())
	other := f.begin(t, sql.LevelReadCommitted, "LOCK TABLE t IN SHARE MODE")
	one, two := publishBehind(t, tg, twice), publishBehind(t, tg, twice)
	connectortest.Must(t, errors.Join(other.Rollback(), <-one, <-two))
	tg.Expect(t, connectortest.CountAndSum, "20\t90")
	tg.ExpectTables(t, "t")
}

func sidecarInPostgres(t *testing.T, _ fixture, tg connectortest.Target) {
	ctx := t.Context()
	l := connectortest.NewLoad(t, tg, contracts.Append, "seen timestamp, note string", "SELECT '2024-01-01 10:00:00.5+00', 'é'")
	sidecar := tg.Sink.Sidecar(l.Call())
	read := func(prefixes ...string) (found string) {
		connectortest.Must(t, sidecar.Read(ctx, prefixes, func(entry connector.Entry) error {
			found += entry.Name + "=" + string(entry.Content) + " "
			return nil
		}))
		return found
	}
	if !must(sidecar.Contents(ctx)).Missing || read("") != "" || must(sidecar.Published(ctx, l.ID)) != connector.Unpublished {
		t.Error("an empty database has something")
	}
	tg.Expect(t, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", "0")
	entries := []connector.Entry{{Name: "a_1", Content: []byte("\x00\xff")}, {Name: "ab"}, {Name: "b"}}
	connectortest.Must(t, errors.Join(sidecar.Write(ctx, entries...), sidecar.Write(ctx, entries...), sidecar.Delete(ctx, "b", "c")))
	l.Run()
	noted := must(sidecar.Mark(ctx, "seen"))
	if read("a_", "b") != "a_1=\x00\xff " || must(sidecar.Contents(ctx)).Rows != 1 || !must(sidecar.Holds(ctx, noted)) {
		t.Errorf("the sidecar has %q and the marks %q", read(""), noted)
	}
	tg.Ask(t, "TRUNCATE t")
	if must(sidecar.Holds(ctx, noted)) || must(sidecar.Published(ctx, l.ID)) != connector.Published {
		t.Error("the emptied table holds its marks, or the load is forgotten")
	}
}
