package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// Step is one attempt at a sql step.
type Step struct {
	SQL      string
	Settings compile.Settings
	// Overrides are settings by Spark's own keys, which win over those of the job.
	Overrides map[string]string
	// Inputs have Parquet chunks in Store, each with all of its columns.
	Inputs map[string]contracts.Manifest
	Store  objectstore.Store
	// Folder is where Spark writes in Store. No other attempt has it.
	Folder string
	// ChunkCells is how many values a chunk holds at most.
	ChunkCells int
	// Limit, unless 0, is how many of the rows are wanted.
	Limit   int32
	Scratch string
}

// settings override whatever the cluster has that would change a value in a chunk, or pass over a file.
func (step Step) settings() map[string]string {
	settings := map[string]string{
		"spark.sql.session.timeZone":                  step.Settings.Timezone,
		"spark.sql.ansi.enabled":                      strconv.FormatBool(step.Settings.ANSI),
		"spark.sql.caseSensitive":                     "false",
		"spark.sql.timestampType":                     "TIMESTAMP_LTZ",
		"spark.sql.parquet.outputTimestampType":       "TIMESTAMP_MICROS",
		"spark.sql.parquet.writeLegacyFormat":         "false",
		"spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
		"spark.sql.runSQLOnFiles":                     "false", // parquet.`path` could name another run's chunks
	}
	maps.Copy(settings, step.Overrides)
	return settings
}

// Run has Spark read the inputs' chunks and write the result's. Only the files' footers are read here.
func (c *Cluster) Run(ctx context.Context, step Step) (result contracts.Manifest, err error) {
	root := cmp.Or(c.store, objectstore.HadoopURL(step.Store))
	var written int64
	err = c.inSession(ctx, step.settings(), func(s *session) error {
		for _, name := range slices.Sorted(maps.Keys(step.Inputs)) {
			if err := s.createView(ctx, name, step.Inputs[name], root); err != nil {
				return fmt.Errorf("give Spark the rows of %s, which it reads in %s: %w", name, root, err)
			}
		}
		relation, err := step.relation()
		if err != nil {
			return err
		}
		if result.Schema, err = s.schemaOf(ctx, relation); err != nil {
			return err
		}
		if err := checkColumns(result.Schema); err != nil {
			return err
		}
		written, err = s.write(ctx, relation, result.Schema, root+"/"+step.Folder, max(1, step.ChunkCells/len(result.Schema)))
		return err
	})
	if err != nil {
		return result, err
	}
	if result.Chunks, err = step.chunks(ctx); err == nil && result.Rows() != written {
		err = fmt.Errorf("of the %d rows that Spark wrote to %s, Millrace finds %d; "+
			"the cluster and the workers must share the object store", written, root, result.Rows())
	}
	return result, err
}

// relation puts the SQL in brackets, where only a query can stand. Spark would run any other statement at once.
func (step Step) relation() (*pb.Relation, error) {
	statement, err := params.One(params.Spark, step.SQL)
	if err != nil {
		return nil, err
	}
	statement, values, err := statement.WithoutLists(step.Settings.Params)
	if err != nil {
		return nil, err
	}
	bracketed := "SELECT * FROM (" + strings.Repeat("\n", statement.Line-1) + statement.Text + ")"
	relation, err := sqlOf(bracketed, statement.Names(), values)
	if step.Limit > 0 {
		relation = &pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: relation, Limit: step.Limit}}}
	}
	return relation, err
}

func checkColumns(schema contracts.Schema) error {
	for _, column := range schema {
		if !column.Type.Storable() {
			return fmt.Errorf("the column %q has a type that exists only inside a query, such as an interval, "+
				"a variant or a collated string; "+
				"cast it to a number or to STRING COLLATE UTF8_BINARY", column.Name)
		}
	}
	if len(schema) == 0 {
		return errors.New("the query has no columns")
	}
	return compile.CheckNames(schema)
}

// globEscaper is for the paths that Spark reads, each of which it takes for a glob.
var globEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", `\*`, "?", `\?`)

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (s *session) createView(ctx context.Context, name string, input contracts.Manifest, root string) error {
	var columns, paths []string
	for _, column := range input.Schema {
		if column.Type.Kind != contracts.Void && !stored(column.Type).Equal(column.Type) {
			return fmt.Errorf("the column %q is %s, and Spark reads no VOID inside another type; cast it in an earlier step",
				column.Name, column.Type)
		}
		columns = append(columns, backticked(column.Name)+" "+stored(column.Type).DDL())
	}
	for _, chunk := range input.Chunks {
		paths = append(paths, globEscaper.Replace(root+"/"+chunk.Object.Key))
	}
	files := &pb.Read{ReadType: &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{
		Format: new("parquet"), Schema: new(strings.Join(columns, ", ")), Paths: paths,
		Options: map[string]string{
			"datetimeRebaseMode": "CORRECTED", "ignoreMissingFiles": "false", "ignoreCorruptFiles": "false",
		},
	}}}
	source := &pb.Relation{RelType: &pb.Relation_Read{Read: files}}
	rows := project(source, input.Schema, func(at string, column contracts.Column) string {
		if column.Type.Kind == contracts.Void {
			at = "NULL"
		}
		return at + " AS " + backticked(column.Name)
	})
	create := &pb.Command{CommandType: &pb.Command_CreateDataframeView{
		CreateDataframeView: &pb.CreateDataFrameViewCommand{Input: rows, Name: backticked(name)},
	}}
	return s.execute(ctx, commandPlan(create), nil)
}

// write returns how many rows Spark counted on their way into the files.
func (s *session) write(
	ctx context.Context, relation *pb.Relation, schema contracts.Schema, folder string, chunkRows int,
) (rows int64, err error) {
	const metric = "millrace rows"
	asStored := project(relation, schema, func(at string, column contracts.Column) string {
		if far := outOfRange(at, column.Type); far != "" {
			at = fmt.Sprintf("IF(%s, raise_error(CAST(X'%X' AS STRING)), %s)", far,
				fmt.Sprintf("the column %q has a date or a time past the year 290000, which no chunk holds; cast it to STRING",
					column.Name), at)
		}
		if held := stored(column.Type); !held.Equal(column.Type) {
			at = "CAST(" + at + " AS " + held.DDL() + ")"
		}
		return at + " AS " + backticked(column.Name)
	})
	counted := &pb.Relation{RelType: &pb.Relation_CollectMetrics{CollectMetrics: &pb.CollectMetrics{
		Input: asStored, Name: metric, Metrics: []*pb.Expression{expression("count(1)")},
	}}}
	save := &pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: &pb.WriteOperation{
		Input: counted, Source: new("parquet"), SaveType: &pb.WriteOperation_Path{Path: folder},
		Mode:    pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS,
		Options: map[string]string{"compression": "snappy", "maxRecordsPerFile": strconv.Itoa(chunkRows)},
	}}}
	err = s.execute(ctx, commandPlan(save), func(reply *pb.ExecutePlanResponse) error {
		for _, observed := range reply.GetObservedMetrics() {
			if observed.GetName() == metric && len(observed.GetValues()) == 1 {
				rows = observed.GetValues()[0].GetLong()
			}
		}
		return nil
	})
	return rows, err
}

// partName has the numbers of the task that wrote a file, and of the file among that task's.
var partName = regexp.MustCompile(`^part-(\d+)-.*[-.]c(\d+)\.`)

// chunks lists the files that Spark wrote, in the order of their rows.
func (step Step) chunks(ctx context.Context) (chunks []contracts.Chunk, err error) {
	entries, err := step.Store.List(ctx, step.Folder+"/", 1)
	if err != nil {
		return nil, err
	}
	places := map[string]string{}
	for _, entry := range entries {
		if numbers := partName.FindStringSubmatch(path.Base(entry.Key)); numbers != nil {
			places[entry.Key] = fmt.Sprintf("%20s%20s", numbers[1], numbers[2])
		}
	}
	entries = slices.DeleteFunc(entries, func(entry objectstore.Entry) bool { return path.Ext(entry.Key) != ".parquet" })
	slices.SortStableFunc(entries, func(a, b objectstore.Entry) int {
		return strings.Compare(places[a.Key], places[b.Key])
	})
	session, err := duck.Open(ctx, duck.Config{Scratch: step.Scratch, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for _, entry := range entries {
		file := scan.File{Name: entry.Key, Object: objectstore.ObjectOf(entry)}
		footer, err := scan.ReadFooter(ctx, session, objectstore.Objects{Own: step.Store}, file, step.Scratch)
		if err != nil {
			return nil, err
		}
		if footer.Rows > 0 {
			chunks = append(chunks, contracts.Chunk{Object: file.Object, Rows: footer.Rows})
		}
	}
	return chunks, nil
}
