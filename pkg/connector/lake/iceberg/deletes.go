package iceberg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/deletionvector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

const (
	puffinFormat = "PUFFIN"
	// deletedPathID is the id of the column file_path of a file of position deletes.
	deletedPathID = 2147483546
)

// deleteIndex has a snapshot's delete files by what they may apply to.
type deleteIndex struct {
	byPath      map[string][]*entry
	byPartition map[string][]*entry
	global      []*entry
}

func indexDeletes(deletes []*entry) deleteIndex {
	index := deleteIndex{byPath: map[string][]*entry{}, byPartition: map[string][]*entry{}}
	for _, e := range deletes {
		switch path := e.onlyPath(); {
		case e.File.Content == equalityDeletes && e.layout.isUnpartitioned():
			index.global = append(index.global, e)
		case e.File.Content == positionDeletes && path != "":
			index.byPath[path] = append(index.byPath[path], e)
		default:
			index.byPartition[e.partitionID()] = append(index.byPartition[e.partitionID()], e)
		}
	}
	return index
}

// onlyPath is the one data file that position deletes are for, or "" if they may be for several.
func (e *entry) onlyPath() string {
	if e.File.Referenced != nil {
		return *e.File.Referenced
	}
	lower := statisticOf(e.File.Lower, deletedPathID)
	upper := statisticOf(e.File.Upper, deletedPathID)
	if lower != nil && upper != nil && bytes.Equal(*lower, *upper) {
		return string(*lower)
	}
	return ""
}

func (e *entry) partitionID() string {
	id := strconv.Itoa(e.layout.ID)
	for _, value := range e.partition {
		id += ","
		if value != nil {
			id += strconv.Quote(*value)
		}
	}
	return id
}

func (e *entry) isVector() bool { return strings.EqualFold(e.File.Format, puffinFormat) }

// of returns the delete files that apply to a data file.
func (d deleteIndex) of(data *entry) []*entry {
	found := slices.Concat(d.byPath[data.File.Path], d.global)
	if len(d.byPartition) > 0 {
		found = append(found, d.byPartition[data.partitionID()]...)
	}
	// A commit may delete a row that it adds by its position, but not by its values.
	found = slices.DeleteFunc(found, func(e *entry) bool {
		return *e.Sequence < *data.Sequence || *e.Sequence == *data.Sequence && e.File.Content == equalityDeletes
	})
	if slices.ContainsFunc(found, (*entry).isVector) { // It has all the positions that came before it.
		found = slices.DeleteFunc(found, func(e *entry) bool { return e.File.Content == positionDeletes && !e.isVector() })
	}
	return found
}

func fingerprint(deletes []*entry) string {
	if len(deletes) == 0 {
		return ""
	}
	names := make([]string, len(deletes))
	for i, e := range deletes {
		names[i] = e.File.Path + "@" + strconv.FormatInt(orZero(e.File.VectorOffset), 10)
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func (s *snapshot) Deleted(ctx context.Context, file tablelog.File) (deleted tablelog.Deleted, err error) {
	stored, err := storedFileOf(file)
	if err != nil {
		return deleted, err
	}
	for _, e := range stored.deletes {
		if err := s.addDeleted(ctx, &deleted, e, stored.File); err != nil {
			return deleted, fmt.Errorf("read the Iceberg table's deletes in %s: %w", e.File.Path, err)
		}
	}
	// A position that the file does not have removes nothing.
	deleted.Positions = slices.DeleteFunc(deleted.Positions, func(at int64) bool { return at < 0 || at >= file.Rows })
	slices.Sort(deleted.Positions)
	deleted.Positions = slices.Compact(deleted.Positions)
	return deleted, nil
}

func (s *snapshot) addDeleted(ctx context.Context, deleted *tablelog.Deleted, e *entry, data dataFile) error {
	if e.isVector() {
		positions, err := s.readVector(ctx, e.File)
		deleted.Positions = append(deleted.Positions, positions...)
		return err
	}
	if err := e.File.checkFormat(parquetFormat); err != nil {
		return err
	}
	if e.File.Content == equalityDeletes {
		fields, err := s.equalityFields(orZero(e.File.EqualityIDs))
		deleted.Equal = append(deleted.Equal,
			tablelog.EqualityDeletes{Location: s.speller.url(e.File.Path), Bytes: e.File.Bytes, Fields: fields})
		return err
	}
	byPath, err := s.positions.get(e.File.Path, func() (map[string][]int64, error) {
		return s.log.storage.readPositions(ctx, e.File.Path)
	})
	deleted.Positions = append(deleted.Positions, byPath[data.Path]...)
	return err
}

func (s *snapshot) readVector(ctx context.Context, f dataFile) ([]int64, error) {
	if err := f.checkFormat(puffinFormat); err != nil {
		return nil, err
	}
	if f.VectorOffset == nil || orZero(f.VectorBytes) <= 0 || f.Referenced == nil {
		return nil, errors.New("the manifest does not say where the deletion vector is, or for which file")
	}
	blob, err := s.log.storage.readPart(ctx, f.Path, *f.VectorOffset, *f.VectorBytes)
	if err == nil {
		blob, err = deletionvector.Unframe(blob)
	}
	if err != nil {
		return nil, err
	}
	return deletionvector.Decode(blob, f.Rows)
}

// equalityFields finds the fields also among those that the table has dropped. A struct has only the compared ones.
func (s *snapshot) equalityFields(ids []int) (compared []tablelog.Field, err error) {
	if len(ids) == 0 {
		return nil, errors.New("the manifest does not say which columns they compare")
	}
	for _, id := range ids {
		fields := s.definition.Fields
		_, path := findField(fields, id)
		if older := s.table.schemaWith(id); path == nil && older != nil {
			mapping, _ := nameMapping(s.table.properties) // Open has checked it.
			fields, err = older.fields(older.Fields(), mapping)
			if err != nil {
				return nil, err
			}
		}
		var found bool
		compared, found = withField(compared, fields, id)
		if !found {
			return nil, fmt.Errorf("they compare the id %d, which is no column's and no field's of a struct", id)
		}
	}
	return compared, nil
}

// withField adds one of the fields to those chosen from them, within the structs that it lies in.
func withField(chosen, fields []tablelog.Field, id int) (_ []tablelog.Field, found bool) {
	for _, field := range fields {
		at := slices.IndexFunc(chosen, func(other tablelog.Field) bool { return other.ID == field.ID })
		if field.ID == id && at < 0 {
			chosen = append(chosen, field)
		}
		if field.ID == id {
			return chosen, true
		}
		if field.Type.Kind != contracts.Struct {
			continue
		}
		var children []tablelog.Field
		if at >= 0 {
			children = chosen[at].Children
		}
		field.Children, found = withField(children, field.Children, id)
		field.Type = structOf(field.Children)
		switch {
		case found && at >= 0:
			chosen[at] = field
			return chosen, true
		case found:
			return append(chosen, field), true
		}
	}
	return chosen, false
}

// readPositions reads a Parquet file of position deletes, by the path of the data file.
func (s storage) readPositions(ctx context.Context, location string) (map[string][]int64, error) {
	scratch, err := os.MkdirTemp("", "millrace-deletes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	local := filepath.Join(scratch, "deletes.parquet")
	if err := s.download(ctx, location, local); err != nil {
		return nil, err
	}
	session, err := duck.Open(ctx, duck.Config{Inputs: []string{local}, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	// A path is long and is the same for many rows, so it is passed on only where it changes.
	rows, err := session.QueryContext(ctx, "SELECT nullif(file_path, lag(file_path) OVER ()), pos FROM read_parquet("+
		duck.Files(local)+")")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	positions := map[string][]int64{}
	var path string
	for rows.Next() {
		var changed *string
		var position int64
		if err := rows.Scan(&changed, &position); err != nil {
			return nil, err
		}
		if changed != nil {
			path = *changed
		}
		positions[path] = append(positions[path], position)
	}
	return positions, rows.Err()
}

func (s storage) download(ctx context.Context, location, local string) error {
	content, _, err := s.open(ctx, location, 0, -1)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
