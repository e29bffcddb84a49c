package faults_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"

	"github.com/twmb/avro/ocf"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// This file reads just enough of Delta's and Iceberg's logs to find the data files, with none of Millrace's code for them.

// tableLog has the keys of a table's files.
type tableLog struct {
	// current has the newest version's data files, each with its value of the column part unless the file holds that.
	current map[string]string
	// named has the files that any kept version names.
	named map[string]bool
	// earlier has the metadata files of an Iceberg table that the current one lists.
	earlier []string
}

func newTableLog() tableLog { return tableLog{current: map[string]string{}, named: map[string]bool{}} }

func (t *versionedTarget) read(ctx context.Context, key string) ([]byte, error) {
	entry, err := t.files.Stat(ctx, key)
	if err != nil {
		return nil, err
	}
	content, err := t.files.Open(ctx, entry, 0, entry.Size)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// readDelta replays all commits, of which none is old enough to have been cleaned up.
func (t *versionedTarget) readDelta(ctx context.Context, folder string) (tableLog, error) {
	type file struct {
		Path            string
		PartitionValues map[string]string
	}
	log := newTableLog()
	for version := 0; ; version++ {
		commit, err := t.read(ctx, fmt.Sprintf("%s_delta_log/%020d.json", folder, version))
		if errors.Is(err, objectstore.ErrNotFound) {
			return log, nil
		}
		if err != nil {
			return log, err
		}
		for line := range bytes.Lines(commit) {
			var action struct{ Add, Remove *file }
			if err := json.Unmarshal(line, &action); err != nil {
				return log, fmt.Errorf("%w: version %d is torn: %w", errWrongRows, version, err)
			}
			if action.Remove != nil {
				delete(log.current, folder+must(url.PathUnescape(action.Remove.Path)))
			}
			if action.Add != nil {
				key := folder + must(url.PathUnescape(action.Add.Path))
				log.current[key] = action.Add.PartitionValues["part"]
				log.named[key] = true
			}
		}
	}
}

var metadataVersion = regexp.MustCompile(`^v\d+\.metadata\.json$`)

func (t *versionedTarget) readIcebergFolder(ctx context.Context, folder string) (tableLog, error) {
	names, err := t.files.Names(ctx, folder+"metadata/", "v")
	names = slices.DeleteFunc(names, func(name string) bool { return !metadataVersion.MatchString(name) })
	if err != nil || len(names) == 0 {
		return tableLog{}, err
	}
	newest := slices.MaxFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return t.readIceberg(ctx, folder+"metadata/"+newest)
}

func (t *versionedTarget) readIceberg(ctx context.Context, key string) (tableLog, error) {
	var metadata struct {
		Current   int64 `json:"current-snapshot-id"`
		Snapshots []struct {
			ID   int64  `json:"snapshot-id"`
			List string `json:"manifest-list"`
		}
		Earlier []struct {
			File string `json:"metadata-file"`
		} `json:"metadata-log"`
	}
	log := newTableLog()
	content, err := t.read(ctx, key)
	if err != nil {
		return log, err
	}
	if err := json.Unmarshal(content, &metadata); err != nil {
		return log, fmt.Errorf("%w: %s is torn: %w", errWrongRows, key, err)
	}
	log.named[key] = true
	for _, earlier := range metadata.Earlier {
		log.earlier = append(log.earlier, t.keyOf(earlier.File))
	}
	for _, snapshot := range metadata.Snapshots {
		files, err := t.readSnapshot(ctx, snapshot.List, log.named)
		if err != nil {
			return log, err
		}
		if snapshot.ID == metadata.Current {
			log.current = files
		}
	}
	return log, nil
}

// readSnapshot returns the data files of a manifest list, and notes each file that it comes upon.
func (t *versionedTarget) readSnapshot(ctx context.Context, list string, named map[string]bool) (map[string]string, error) {
	const deletedStatus = int32(2)
	files := map[string]string{}
	named[t.keyOf(list)] = true
	manifests, err := t.readAvro(ctx, list)
	if err != nil {
		return nil, err
	}
	for _, manifest := range manifests {
		location := manifest["manifest_path"].(string)
		named[t.keyOf(location)] = true
		entries, err := t.readAvro(ctx, location)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			key := t.keyOf(entry["data_file"].(map[string]any)["file_path"].(string))
			named[key] = true
			if entry["status"].(int32) == deletedStatus {
				continue
			}
			if _, isTwice := files[key]; isTwice {
				return nil, fmt.Errorf("%w: %s names %s twice", errWrongRows, list, key)
			}
			files[key] = ""
		}
	}
	return files, nil
}

func (t *versionedTarget) readAvro(ctx context.Context, location string) (records []map[string]any, err error) {
	content, err := t.read(ctx, t.keyOf(location))
	if err != nil {
		return nil, err
	}
	reader, err := ocf.NewReader(bytes.NewReader(content))
	for err == nil {
		var record map[string]any
		if err = reader.Decode(&record); err == nil {
			records = append(records, record)
		}
	}
	if errors.Is(err, io.EOF) {
		return records, nil
	}
	return nil, err
}
