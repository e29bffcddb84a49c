package delta

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/lake/delta/internal/rowfile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const sidecarFolder = "_sidecars/"

// checkpoint is one whose table actions have been read. Its file actions are decoded only on demand.
type checkpoint struct {
	checkpointFiles
	// encoded has its parts that are Parquet, and decoded has the file actions of one that is JSON.
	encoded []*parquet.File
	decoded []fileAction
	// sidecars are keys in the table's store.
	sidecars []string
	// bytes is the size of its parts and sidecars.
	bytes int64
}

func (l *deltaLog) openCheckpoint(
	ctx context.Context, files checkpointFiles, apply func(tableAction),
) (*checkpoint, error) {
	c := &checkpoint{checkpointFiles: files}
	var hasProtocol, hasMetadata bool
	visit := func(next tableAction) error {
		hasProtocol = hasProtocol || next.Protocol != nil
		hasMetadata = hasMetadata || next.Metadata != nil
		apply(next)
		if next.CheckpointMetadata != nil && next.CheckpointMetadata.Version != c.version {
			return fmt.Errorf("it holds version %d", next.CheckpointMetadata.Version)
		}
		if next.Sidecar == nil {
			return nil
		}
		c.bytes += next.Sidecar.SizeInBytes
		name, err := url.PathUnescape(next.Sidecar.Path)
		c.sidecars = append(c.sidecars, l.key(sidecarFolder+path.Base(name))) // A sidecar may lie nowhere else.
		return err
	}
	for _, part := range files.parts {
		c.bytes += part.Size
		content, err := l.read(ctx, part)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(part.Key, ".json") {
			err = c.addJSON(content, visit)
		} else {
			err = c.addParquet(content, visit)
		}
		if err != nil {
			return nil, damagedError{l.nameOf(part), err}
		}
	}
	if !hasProtocol || !hasMetadata {
		return nil, damagedError{l.nameOf(files.parts[0]), errors.New("it has no protocol or no metadata")}
	}
	slices.Sort(c.sidecars)
	c.sidecars = slices.Compact(c.sidecars)
	return c, nil
}

func (c *checkpoint) addJSON(content []byte, visit func(tableAction) error) error {
	actions, err := parseActions(content)
	for _, next := range actions {
		if err := visit(next.tableAction); err != nil {
			return err
		}
		c.decoded = append(c.decoded, next.fileAction)
	}
	return err
}

func (c *checkpoint) addParquet(content []byte, visit func(tableAction) error) error {
	file, err := openParquet(content)
	if err != nil {
		return err
	}
	c.encoded = append(c.encoded, file)
	return rowfile.Read(file, visit)
}

func openParquet(content []byte) (*parquet.File, error) {
	file, err := parquet.OpenBytes(content)
	if err != nil {
		return nil, err
	}
	room := maxActions
	for _, rows := range file.Groups {
		room -= rows
		if room < 0 {
			return nil, errTooManyActions
		}
	}
	return file, nil
}

func (l *deltaLog) fileActions(ctx context.Context, c *checkpoint) ([]fileAction, error) {
	parts := make([][]fileAction, len(c.encoded)+len(c.sidecars))
	err := parallel.Each(ctx, len(parts), parallel.StoreCalls, func(ctx context.Context, i int) (err error) {
		if i >= len(c.encoded) {
			parts[i], err = l.readSidecar(ctx, c.sidecars[i-len(c.encoded)])
			return err
		}
		if parts[i], err = decodeFileActions(c.encoded[i]); err != nil {
			return damagedError{l.nameOf(c.parts[i]), err}
		}
		return nil
	})
	return slices.Concat(append(parts, c.decoded)...), err
}

func (l *deltaLog) readSidecar(ctx context.Context, key string) ([]fileAction, error) {
	entry, err := l.folder.Store.Stat(ctx, key)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, damagedError{l.nameOf(objectstore.Entry{Key: key}), objectstore.ErrNotFound}
	}
	if err != nil {
		return nil, err
	}
	content, err := l.read(ctx, entry)
	if err != nil {
		return nil, err
	}
	var actions []fileAction
	file, err := openParquet(content)
	if err == nil {
		actions, err = decodeFileActions(file)
	}
	if err != nil {
		return nil, damagedError{l.nameOf(entry), err}
	}
	return actions, nil
}

func decodeFileActions(file *parquet.File) (actions []fileAction, err error) {
	withoutStats := map[string]*addFile{}
	err = rowfile.Read(file, func(next fileAction) error {
		actions = append(actions, next)
		if next.Add != nil && next.Add.Stats == "" {
			withoutStats[next.Add.Path] = next.Add
		}
		return nil
	})
	if err != nil || len(withoutStats) == 0 {
		return actions, err
	}
	type typedStats struct {
		Add struct {
			Path  string         `json:"path"`
			Stats rowfile.Object `json:"stats_parsed"`
		} `json:"add"`
	}
	return actions, rowfile.Read(file, func(row typedStats) error {
		if added := withoutStats[row.Add.Path]; added != nil && len(row.Add.Stats) > 0 {
			added.Stats = toJSON(row.Add.Stats)
		}
		return nil
	})
}
