package faults_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// as is the lake or the catalog with tables of Delta or Iceberg.
func (s system) as(format contracts.StorageFormat) system {
	open := func(c *cluster) (target, *url.URL) {
		plain, address := s.open(c)
		t := &versionedTarget{format: format, vacuums: c.variant == vacuumed, sums: map[string]checksum{}}
		if named, isCatalog := plain.(catalogTarget); isCatalog {
			t.catalogTarget = named
		} else {
			t.lakeTarget = plain.(lakeTarget)
		}
		return t, address
	}
	return system{name: string(format) + "-" + s.name, open: open, place: s.place, format: format}
}

// versionedScenarios write tables of one format. Neighbours differ in place and in kind, so any run of seeds has variety.
func versionedScenarios(format contracts.StorageFormat) []scenario {
	folder, s3 := folderLake.as(format), s3Lake.as(format)
	metastore, metastoreS3 := hiveCatalog.as(format), hiveCatalogS3.as(format)
	own, ownS3 := ownCatalog.as(format), ownCatalogS3.as(format)
	return []scenario{
		{s3, contracts.Append, plain},
		{folder, contracts.Upsert, merged},
		{metastore, contracts.Append, newByScript},
		{s3, contracts.Upsert, plain},
		{ownS3, contracts.Append, optimized},
		{metastoreS3, contracts.Upsert, merged},
		{folder, contracts.Overwrite, plain},
		{s3, contracts.Upsert, updated},
		{metastore, contracts.OverwritePartitions, plain},
		{s3, contracts.Append, newTable},
		{own, contracts.Upsert, deleted},
		{s3, contracts.Upsert, vacuumed},
		{folder, contracts.Append, byCursor},
		{ownS3, contracts.Overwrite, byScript},
		{s3, contracts.OverwritePartitions, plain},
		{metastore, contracts.Upsert, plain},
		{s3, contracts.Upsert, merged},
		{folder, contracts.Append, optimized},
		{metastore, contracts.Upsert, vacuumed},
		{ownS3, contracts.Append, newTable},
		{s3, contracts.ReplaceWhere, plain},
	}
}

// versionedTarget has Delta or Iceberg tables at the top of a lake. Its client is nil unless a catalog names them.
type versionedTarget struct {
	catalogTarget
	format  contracts.StorageFormat
	vacuums bool

	mutex sync.Mutex
	sums  map[string]checksum // of data files, which never change
}

// checksum fails unless every file of the newest version is there.
func (t *versionedTarget) checksum(ctx context.Context, table string) (checksum, error) {
	for {
		log, err := t.log(ctx, table)
		if err != nil {
			return checksum{}, err
		}
		sum, err := t.sumOf(ctx, log.current)
		if !errors.Is(err, objectstore.ErrNotFound) {
			return sum, err
		}
		// VACUUM may remove the files of a version that has been replaced meanwhile.
		if again, failure := t.log(ctx, table); failure == nil && maps.Equal(again.current, log.current) {
			return sum, fmt.Errorf("%w: the newest version of %s lacks a file: %w", errWrongRows, table, err)
		}
	}
}

func (t *versionedTarget) log(ctx context.Context, name string) (tableLog, error) {
	folder := name + "/"
	if t.client != nil {
		table, err := t.client.Table(ctx, contracts.TableName{Database: t.database, Name: name})
		if errors.Is(err, catalog.ErrNoTable) {
			return tableLog{}, nil
		}
		if err != nil {
			return tableLog{}, err
		}
		if table.CommitsInCatalog {
			current, err := t.client.(catalog.Committer).Metadata(ctx, table.TableName)
			if err != nil {
				return tableLog{}, err
			}
			return t.readIceberg(ctx, t.keyOf(current.Location))
		}
		folder = t.keyOf(table.Location) + "/"
	}
	if t.format == contracts.DeltaTable {
		return t.readDelta(ctx, folder)
	}
	return t.readIcebergFolder(ctx, folder)
}

func (t *versionedTarget) keyOf(location string) string {
	key, _ := catalog.Within(location, objectstore.HadoopURL(t.files))
	return key
}

func (t *versionedTarget) sumOf(ctx context.Context, files map[string]string) (total checksum, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for key, part := range files {
		sum, isKnown := t.sums[key]
		if isKnown {
			_, err = t.files.Stat(ctx, key)
		} else {
			sum, err = t.readDataFile(ctx, key, part)
		}
		if err != nil {
			return total, err
		}
		t.sums[key] = sum
		total.rows += sum.rows
		total.sum += sum.sum
	}
	return total, nil
}

func (t *versionedTarget) readDataFile(ctx context.Context, key, part string) (c checksum, err error) {
	content, err := t.read(ctx, key)
	if err != nil {
		return c, err
	}
	folder := must(os.MkdirTemp("", "millrace-lake-"))
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "rows.parquet")
	check(os.WriteFile(file, content, 0o600))
	rows := duck.Literal(file)
	if part != "" {
		rows = "(SELECT *, " + part + " AS part FROM " + rows + ")"
	}
	err = inMemory().QueryRowContext(ctx, duckDBChecksum+rows).Scan(&c.rows, &c.sum)
	return c, err
}

// lastingLogFile matches the files of a log that no version names.
var lastingLogFile = regexp.MustCompile(
	`/_delta_log/(\d+\.json|\d+\.checkpoint\.parquet|_last_checkpoint)$|/metadata/(v\d+\.metadata\.json|version-hint\.text)$`)

// leftovers are the files that no version of a table has named.
func (t *versionedTarget) leftovers(ctx context.Context) (keys []string, err error) {
	all, err := t.allKeys(ctx)
	if err != nil {
		return nil, err
	}
	named := map[string]map[string]bool{}
	for _, key := range all {
		table := tableName.FindString(key)
		if _, isRead := named[table]; !isRead && table != "" {
			if named[table], err = t.everNamed(ctx, table); err != nil {
				return nil, err
			}
		}
		// VACUUM is no load, so nothing discards the metadata that a killed attempt has stored for a catalog. A later one does.
		ofVacuum := t.vacuums && strings.Contains(key, ".metadata.json")
		if !named[table][key] && !lastingLogFile.MatchString(key) && !isBookkeeping(key) && !ofVacuum {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// everNamed includes the files of Iceberg's expired snapshots, whose manifests VACUUM spares for an hour.
func (t *versionedTarget) everNamed(ctx context.Context, table string) (map[string]bool, error) {
	log, err := t.log(ctx, table)
	if err != nil {
		return nil, err
	}
	for _, key := range log.earlier {
		earlier, err := t.readIceberg(ctx, key)
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return nil, err
		}
		maps.Copy(log.named, earlier.named)
	}
	return log.named, nil
}

var tableName = regexp.MustCompile(`^` + tablePrefix + `\d+`)

func (t *versionedTarget) folder(table string) string { return t.lakeTarget.folder(table) }

// pathName is how a script names a table that no catalog has.
func (t *versionedTarget) pathName(table string) string {
	return fmt.Sprintf("%s.`%s`", t.format, catalog.Join(objectstore.HadoopURL(t.files), table))
}
