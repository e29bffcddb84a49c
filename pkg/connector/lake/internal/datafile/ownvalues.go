package datafile

import (
	"context"
	"fmt"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// folderValue is the SQL for a partition's value in a row whose file has a column of the same name, which is read from
// the table `stored`. It fails where the two differ, since the folder's would replace the file's.
func folderValue(value string, partition, own contracts.Column, fileName string) string {
	stored := "stored." + duck.Ident(own.Name)
	compared := own.Type
	if partition.Type.Kind == contracts.Timestamp {
		compared = partition.Type
	}
	agree := fmt.Sprintf("TRY_CAST(CAST(%s AS VARCHAR) AS %s) = TRY_CAST(%s AS %[2]s)",
		value, duck.TypeName(compared), stored)
	const remedy = ", but its partition folder has another; rename the folders or the column, " +
		"or read one folder by its own path"
	message := fmt.Sprintf("%s || ' has the value ' || left(CAST(%s AS VARCHAR), 80) || %s",
		fileName, stored, duck.Literal(fmt.Sprintf(" in column %q%s", own.Name, remedy)))
	return fmt.Sprintf("CASE WHEN %s IS NULL OR %s THEN %s ELSE error(%s) END", stored, agree, value, message)
}

// checkOwnValues fails if a Parquet file has other values than its folders in a needed partition column.
func (x *extraction) checkOwnValues(ctx context.Context, file ListedFile, table scan.Table) error {
	for i, partition := range x.Partitions {
		at := table.Schema.Index(partition.Name)
		if at < 0 || x.schema.Index(partition.Name) < 0 {
			continue
		}
		value := "NULL"
		if text := x.Values[file.Partition][i]; text != nil {
			value = duck.Literal(*text)
		}
		value = "CAST(" + value + " AS " + duck.TypeName(partition.Type) + ")"
		checked := folderValue(value, partition, table.Schema[at], duck.Literal(file.Name))
		if err := x.evaluate(ctx, checked, table); err != nil {
			return err
		}
	}
	return nil
}

// evaluate computes a value for each row of the table, for the sake of its errors.
func (x *extraction) evaluate(ctx context.Context, value string, table scan.Table) error {
	scratch, err := os.MkdirTemp(x.request.Scratch, "own-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	relation, err := scan.Open(ctx, x.request.Objects, table.Schema, table.Chunks, scratch)
	if err != nil {
		return err
	}
	session, err := duck.Open(ctx, duck.Config{
		Scratch: scratch, Inputs: relation.Paths, Threads: 1, Timezone: x.request.Timezone,
	})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	_, err = session.ExecContext(ctx, "SELECT max("+value+") FROM ("+relation.SQL+") AS stored")
	return err
}
