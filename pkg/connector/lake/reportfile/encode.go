package reportfile

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/report"
)

// open checks a load and its columns, and returns how its file is written.
func open(load connector.Load) (*report.File, error) {
	if _, err := CheckWrite(load.Write); err != nil {
		return nil, err
	}
	file, err := report.New(load.Write.File, load.Write.ReportOptions, load.Timezone)
	if err != nil {
		return nil, err
	}
	return file, file.CheckColumns(load.Schema)
}

// encode writes the rows of all parts as a file in the load's scratch folder.
func encode(ctx context.Context, load connector.Load, parts []connector.Part) (written report.Written, err error) {
	file, err := open(load)
	if err != nil {
		return written, err
	}
	if err := file.CheckCount(connector.Rows(parts)); err != nil {
		return written, err
	}
	paths := make([]string, len(parts))
	for i, part := range parts {
		if paths[i], err = part.Fetch(ctx); err != nil {
			return written, err
		}
	}
	rows := report.Rows{
		Query: queryOf(load, paths), Schema: load.Schema, RowBytes: connector.Bytes(parts) / max(connector.Rows(parts), 1),
	}
	if rows.Folder, err = os.MkdirTemp(load.Scratch, "report-"); err != nil {
		return written, err
	}
	// Further threads would hold their rows until those before them are written.
	rows.Session, err = duck.Open(ctx, duck.Config{
		Scratch: load.Scratch, Inputs: paths, Threads: 1, Memory: int64(load.Resources.Memory), Timezone: load.Timezone,
	})
	if err != nil {
		return written, err
	}
	defer rows.Session.Close()
	written, err = file.Write(ctx, rows)
	if err == nil && written.Rows != connector.Rows(parts) {
		err = fmt.Errorf("it got %d rows of %d; this is a fault in Millrace, please report it",
			written.Rows, connector.Rows(parts))
	}
	return written, err
}

func queryOf(load connector.Load, paths []string) string {
	if len(paths) > 0 {
		return "FROM " + fit.Scan(paths...)
	}
	nulls := make([]string, len(load.Schema))
	for i, column := range load.Schema {
		nulls[i] = fmt.Sprintf("CAST(NULL AS %s) AS c%d", duck.TypeName(column.Type), i)
	}
	return "SELECT " + strings.Join(nulls, ", ") + " LIMIT 0"
}
