package jobfile

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

func (f *File) checkRead(i int, read contracts.Read) error {
	_, file, _ := strings.Cut(read.Sandbox, "/")
	var err error
	sources := countSet(read.File != "", read.Sandbox != "", read.Connection != "",
		read.HTTP != nil, read.Command != nil)
	located := countSet(read.Path != "", read.Table != "", read.Query != "")
	switch {
	case sources != 1:
		return f.StepError(i, "read",
			"`read` needs exactly one of `file`, `sandbox`, `connection`, `http` and `command`")
	case located != countSet(read.Connection != ""):
		return f.StepError(i, "read", "`connection` goes with exactly one of `path`, `table` and `query`")
	case read.SplitBy != "" && !read.FromDatabase():
		return f.StepError(i, "read.split_by", "`split_by` is for a `table` or a `query`; remove it")
	case read.FromDatabase() && read.FileOptions != contracts.FileOptions{}:
		key, _, _ := strings.Cut(OptionLines(read.FileOptions)[0], ":")
		return f.StepError(i, "read."+key, "`%s` is for files; remove it", key)
	case read.Env != nil && read.Command == nil:
		return f.StepError(i, "read.env", "`env` is for a `command`; remove it")
	case read.Sandbox != "" && file == "":
		return f.StepError(i, "read.sandbox", "`sandbox` takes SANDBOX/FILE, as in hr/hiring.csv")
	case read.Table != "":
		err = f.checkTable(i, read.Table)
	case read.HTTP != nil:
		err = f.checkHTTP(i, read)
	case read.Command != nil:
		err = f.checkCommand(i, read.Command, read.Env)
	}
	if err == nil {
		err = f.checkVersionKeys(i, read)
	}
	if contracts.StorageFormat(read.Format).Versioned() {
		read.Format = ""
	}
	if err == nil {
		err = scan.CheckOptions(read.FileOptions)
	}
	if option := new(scan.OptionError); errors.As(err, &option) {
		return f.StepError(i, "read."+option.Key, "%s", option)
	}
	return err
}

func (f *File) checkTable(i int, table string) error {
	if _, _, err := connector.SplitTable(table); table != "" && err != nil {
		return f.StepError(i, string(f.Job.Steps[i].Kind())+".table", "%s", err)
	}
	return nil
}

func (f *File) checkFrom(i int) error {
	step := f.Job.Steps[i]
	return f.checkEarlierTable(i, string(step.Kind())+".from", step.From())
}

func (f *File) checkEarlierTable(i int, key, from string) error {
	tables := f.TablesBefore(i)
	if slices.ContainsFunc(tables, func(table string) bool { return strings.EqualFold(table, from) }) {
		return nil
	}
	return f.StepError(i, key, "no earlier `read` or `sql` step is named %q%s", from, suggest.Hint(from, tables))
}

func (f *File) checkCheck(i int, check contracts.Check) error {
	namesColumns := len(check.NotNull) > 0 || len(check.Unique) > 0
	if !namesColumns && check.MinRows == 0 && strings.TrimSpace(check.Condition) == "" {
		return f.StepError(i, "check", "`check` needs one of `not_null`, `unique`, `min_rows` and `condition`")
	}
	known := choices[reflect.TypeOf(check.Severity)]
	if severity := string(check.Severity); severity != "" && !slices.Contains(known, severity) {
		return f.StepError(i, "check.severity", "unknown severity %q%s", severity, suggest.Hint(severity, known))
	}
	return f.checkFrom(i)
}

func (f *File) checkWrite(i int, write contracts.Write) error {
	modes := choices[reflect.TypeOf(write.Mode)]
	lakeKey, lakeErr := lake.CheckWrite(write)
	fileErr := f.checkFileKeys(i, write)
	switch {
	case !slices.Contains(modes, string(write.Mode)):
		return f.StepError(i, "write.mode", "unknown mode %q%s", write.Mode, suggest.Hint(string(write.Mode), modes))
	case countSet(strings.TrimSpace(write.Table) != "", write.Path != "", write.File != "") != 1:
		return f.StepError(i, "write",
			"`write` needs exactly one of `table`, in a database, `path`, for a lake table, and `file`")
	case fileErr != nil:
		return fileErr
	case write.Path != "" && lakeErr != nil:
		return f.StepError(i, "write."+lakeKey, "%s", lakeErr)
	case write.Format != "" && write.LakePath() == "" && !contracts.StorageFormat(write.Format).Versioned():
		return f.StepError(i, "write.format", "`format` is for the files of a `path`; remove it, "+
			"or give a catalog's table the format delta or iceberg")
	case write.Mode == contracts.OverwritePartitions && len(write.PartitionBy) == 0:
		return f.StepError(i, "write.mode", "`overwrite_partitions` needs `partition_by`, equal to the target's own")
	case write.StaleViews != "" && write.StaleViews != contracts.AllowStaleViews:
		return f.StepError(i, "write.stale_views", "unknown stale_views %q; write `allow`, or remove it", write.StaleViews)
	default:
		return cmp.Or(f.checkWhere(i, write), f.checkKey(i, write), f.checkSchemaChange(i, write.OnSchemaChange),
			f.checkTable(i, write.Table), f.checkFrom(i))
	}
}

func (f *File) checkKey(i int, write contracts.Write) error {
	switch keyed := len(write.Key) > 0; {
	case write.Mode.MergesByKey() && !keyed:
		return f.StepError(i, "write.mode", "`%s` needs `key`, the columns that identify a row", write.Mode)
	case write.ChangedAt != "" && write.Mode != contracts.SCD2:
		return f.StepError(i, "write.changed_at", "`changed_at` is for `scd2`; change the mode, or use `latest_by`")
	case slices.ContainsFunc(write.Key, func(name string) bool { return strings.EqualFold(name, write.ChangedAt) }):
		return f.StepError(i, "write.key", "`key` identifies a row through all its versions; remove %q from it",
			write.ChangedAt)
	case keyed && !write.Mode.MergesByKey() && write.Mode != contracts.Overwrite:
		return f.StepError(i, "write.key",
			"`%s` cannot keep one row for each `key`; use `mode: upsert`, or remove `key`", write.Mode)
	case write.DeleteWhen != "" && !write.Mode.MergesByKey():
		return f.StepError(i, "write.delete_when", "`delete_when` is for `upsert` and `scd2`; "+
			"change the mode, or filter the rows in a query")
	case len(write.LatestBy) > 0 && !keyed:
		return f.StepError(i, "write.latest_by",
			"`latest_by` chooses among rows with one `key`; add `key`, or remove it")
	default:
		return nil
	}
}

func (f *File) checkSchemaChange(i int, change contracts.SchemaChange) error {
	if known := choices[reflect.TypeOf(change)]; change != "" && !slices.Contains(known, string(change)) {
		return f.StepError(i, "write.on_schema_change", "unknown on_schema_change %q%s",
			change, suggest.Hint(string(change), known))
	}
	return nil
}
