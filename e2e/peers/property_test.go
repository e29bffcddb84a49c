package peers_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("first-seed", 5, "the first seed of the property test")
	seeds     = flag.Uint64("seeds", 1, "how many seeds the property test plays for each format")
	rounds    = flag.Int("rounds", 1, "how often each side does each operation for one seed")
)

// operations are what each side does. Millrace makes its checkpoints by itself, so its turn for one is a plain read.
var operations = []string{"append", "overwrite", "partitions", "upsert", "delete", "column", "compact", "checkpoint", "vacuum"}

// TestRandomOperationsFromBothSidesFollowAModel has both sides read the table, and an earlier version, as it changes.
// The bits of a seed decide whether the table is partitioned, who makes it, and whether it lies on S3.
// The seeds 0 to 3 use S3, which costs twice as much.
func TestRandomOperationsFromBothSidesFollowAModel(t *testing.T) {
	for _, f := range formats {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(f.name, "/seed=", seed), func(t *testing.T) {
				t.Parallel()
				g := &game{user: newUser(t, f), random: rand.New(rand.NewPCG(seed, 0)), partitioned: seed&1 != 0}
				if seed&4 == 0 {
					g.connection = must(minIO.NewBucket(t.Context()))
					g.location = "s3://" + must(url.Parse(g.connection)).Host
				}
				g.play(seed&2 == 0)
			})
		}
	}
}

// model is what a version of the table holds. A row has a cell for each column that it was written with.
type model struct {
	version string
	columns []string
	rows    map[string][]*string // by id
}

func (m model) lines() []string { return lines(slices.Collect(maps.Values(m.rows)), len(m.columns)) }

type game struct {
	user
	random      *rand.Rand
	partitioned bool
	now         model
	// kept are the versions that can still be read.
	kept   []model
	lastID int
}

func (g *game) play(oursCreates bool) {
	g.now = model{columns: []string{"id", "k", "v"}, rows: map[string][]*string{}}
	g.move("create", oursCreates)
	type step struct {
		operation string
		isOurs    bool
	}
	var moves []step
	for _, operation := range slices.Repeat(operations, *rounds) {
		if operation == "partitions" && !g.partitioned {
			operation = "append"
		}
		moves = append(moves, step{operation, true})
		if !slices.Contains(g.lacks, operation) {
			moves = append(moves, step{operation, false})
		}
	}
	g.random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
	for _, next := range moves {
		g.move(next.operation, next.isOurs)
	}
	g.move("checkpoint", true)
}

func (g *game) move(operation string, isOurs bool) {
	before := g.now
	rows := g.apply(operation)
	g.Logf("ours=%t %s %q", isOurs, operation, lines(rows, len(g.now.columns)))
	if isOurs {
		g.ourTurn(operation, rows, before)
	} else {
		g.ask(g.T, message{Operation: operation, Table: g.location + "/t", Partitioned: g.partitioned, Columns: g.now.columns, Rows: rows})
	}
	g.now.version = g.theyRead("", g.now)
	if operation == "vacuum" {
		g.kept = nil
	}
	if g.now.version != "" && g.now.version != before.version {
		g.kept = append(g.kept, g.now)
	}
	if earlier, found := g.earlier(); found {
		g.theyRead(earlier.version, earlier)
	}
}

func (g *game) earlier() (version model, found bool) {
	if len(g.kept) == 0 {
		return model{}, false
	}
	return g.kept[g.random.IntN(len(g.kept))], true
}

var partitionValues = []*string{new("a"), new("b c"), new("d/e=f%20"), new("é:+"), nil}

// apply changes the model, and returns the rows that the operation takes.
func (g *game) apply(operation string) (rows [][]*string) {
	g.now.rows = maps.Clone(g.now.rows)
	switch operation {
	case "column":
		g.now.columns = append(slices.Clone(g.now.columns), fmt.Sprint("c", len(g.now.columns)))
		return nil
	case "compact", "checkpoint", "vacuum":
		return nil
	case "upsert", "delete":
		for _, id := range slices.Sorted(maps.Keys(g.now.rows)) {
			if g.random.IntN(3) == 0 {
				rows = append(rows, g.newRow(id))
			}
		}
	case "overwrite":
		clear(g.now.rows)
	}
	for range 1 + g.random.IntN(6) {
		g.lastID++
		rows = append(rows, g.newRow(strconv.Itoa(g.lastID)))
	}
	if operation == "partitions" {
		maps.DeleteFunc(g.now.rows, func(_ string, stored []*string) bool {
			return slices.ContainsFunc(rows, func(row []*string) bool { return row[1] == stored[1] })
		})
	}
	for _, row := range rows {
		g.now.rows[*row[0]] = row
		if operation == "delete" {
			delete(g.now.rows, *row[0])
		}
	}
	return rows
}

func (g *game) newRow(id string) []*string {
	values := partitionValues
	if g.partitioned && g.format == delta { // delta-rs cannot vacuum once it has removed a file of the NULL partition.
		values = values[:len(values)-1]
	}
	row := []*string{&id, values[g.random.IntN(len(values))]}
	for range g.now.columns[len(row):] {
		row = append(row, nil)
		if g.random.IntN(4) > 0 {
			row[len(row)-1] = new(strconv.Itoa(g.random.IntN(100)))
		}
	}
	return row
}

func (g *game) expect(reader string, got, want []string) {
	g.Helper()
	if !slices.Equal(got, want) {
		g.Fatalf("%s\n got %q\nwant %q", reader, got, want)
	}
}

// theyRead checks a version as the peer reads it, and returns the number of the newest.
func (g *game) theyRead(version string, want model) string {
	got := g.ask(g.T, message{Operation: "read", Table: g.location + "/t", Version: version})
	g.expect("the peer's columns of version "+version, got.Columns, want.columns)
	g.expect("the peer's rows of version "+version, lines(got.Rows, len(got.Columns)), want.lines())
	return got.Version
}

// ourTurn runs one script, which first reads what the peer has left.
func (g *game) ourTurn(operation string, rows [][]*string, before model) {
	table := g.table("t")
	var script string
	wanted := map[string][]string{}
	read := func(label, from string, want model) {
		script += fmt.Sprintf("SELECT '%s', * FROM %s;\n", label, from)
		wanted[label] = want.lines()
	}
	if operation != "create" {
		from := g.random.IntN(g.lastID + 1)
		later := model{columns: before.columns, rows: maps.Clone(before.rows)}
		maps.DeleteFunc(later.rows, func(id string, _ []*string) bool { return must(strconv.Atoi(id)) < from })
		read("before", fmt.Sprint(table, " WHERE id >= ", from), later)
	}
	if earlier, found := g.earlier(); found {
		read("earlier", table+" VERSION AS OF "+earlier.version, earlier)
	}
	script += g.statement(operation, table, rows)
	read("after", table, g.now)
	printed := g.run("turn.sql", script)
	for label, want := range wanted {
		g.expect(script+label, labelled(printed, label), want)
	}
}

func (g *game) statement(operation, table string, rows [][]*string) string {
	var tuples []string
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			literal := "NULL"
			if cell != nil {
				literal = "'" + *cell + "'"
			}
			cells[i] = "bigint(" + literal + ")"
			if g.now.columns[i] == "k" {
				cells[i] = "string(" + literal + ")"
			}
		}
		tuples = append(tuples, "("+strings.Join(cells, ", ")+")")
	}
	given := fmt.Sprintf("VALUES %s AS s (%s)", strings.Join(tuples, ", "), strings.Join(g.now.columns, ", "))
	partitionedBy := ""
	if g.partitioned {
		partitionedBy = "PARTITIONED BY (k)"
	}
	statements := map[string]string{
		"create":     "CREATE TABLE {t} USING " + g.name + " " + partitionedBy + " TBLPROPERTIES (" + g.properties + ") AS SELECT * FROM {s};",
		"append":     "INSERT INTO {t} SELECT * FROM {s};",
		"overwrite":  "INSERT OVERWRITE {t} SELECT * FROM {s};",
		"partitions": "SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE {t} SELECT * FROM {s};",
		"upsert":     "MERGE INTO {t} t USING (SELECT * FROM {s}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;",
		"delete":     "DELETE FROM {t} WHERE id IN (SELECT id FROM {s});",
		"column":     "ALTER TABLE {t} ADD COLUMNS (" + g.now.columns[len(g.now.columns)-1] + " BIGINT);",
		"compact":    "OPTIMIZE {t};",
		"vacuum":     "SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM {t} RETAIN 0 HOURS;",
	}
	return strings.NewReplacer("{t}", table, "{s}", given).Replace(statements[operation]) + "\n"
}
