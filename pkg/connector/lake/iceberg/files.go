package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

const parquetFormat = "PARQUET"

// listManifests leaves out those that only say what an earlier snapshot has removed.
func (s *snapshot) listManifests(ctx context.Context) ([]manifest, error) {
	return s.manifests.get("", func() ([]manifest, error) {
		manifests, err := s.log.storage.readManifestList(ctx, s.record)
		for _, m := range manifests {
			if s.layouts[m.SpecID] == nil {
				return nil, fmt.Errorf("the Iceberg table lacks partition spec %d, which %s has", m.SpecID, m.Path)
			}
		}
		return slices.DeleteFunc(manifests, manifest.isEmpty), err
	})
}

// readEntries returns the live entries of the manifests, in their order.
func (s *snapshot) readEntries(ctx context.Context, manifests []manifest) ([]*entry, error) {
	read := make([][]*entry, len(manifests))
	err := parallel.Each(ctx, len(manifests), parallel.StoreCalls, func(ctx context.Context, i int) (err error) {
		read[i], err = s.entries.get(manifests[i].Path, func() ([]*entry, error) {
			entries, err := s.log.storage.readManifest(ctx, manifests[i])
			for _, e := range entries {
				if err := e.decodePartition(s.layouts[manifests[i].SpecID]); err != nil {
					return nil, fmt.Errorf("the Iceberg table's manifest %s is not valid: %w", e.manifest, err)
				}
			}
			return entries, err
		})
		return err
	})
	return slices.Concat(read...), err
}

// storedFile is the Entry of a data file.
type storedFile struct {
	*entry
	deletes []*entry
}

// storedFiles returns the data files from the oldest, and the delete files.
func (s *snapshot) storedFiles(ctx context.Context, filter tablelog.Filter) ([]storedFile, []*entry, error) {
	manifests, err := s.listManifests(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Every manifest of deletes is read, so that a file has the same deletes whatever the filter.
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool {
		return m.Content == dataContent && !s.layouts[m.SpecID].admits(filter, orZero(m.Partitions))
	})
	entries, err := s.readEntries(ctx, manifests)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(*a.Sequence, *b.Sequence) })
	deletes := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.File.Content == dataContent })
	index := indexDeletes(deletes)
	files := make([]storedFile, 0, len(entries)-len(deletes))
	for _, e := range entries {
		if e.File.Content == dataContent {
			files = append(files, storedFile{entry: e, deletes: index.of(e)})
		}
	}
	return files, deletes, nil
}

func (s *snapshot) Files(ctx context.Context, filter tablelog.Filter) ([]tablelog.File, error) {
	stored, _, err := s.storedFiles(ctx, filter)
	if err != nil {
		return nil, err
	}
	files := make([]tablelog.File, len(stored))
	for i, found := range stored {
		if err := found.File.checkFormat(parquetFormat); err != nil {
			return nil, err
		}
		files[i] = tablelog.File{
			Location: s.speller.url(found.File.Path), Bytes: found.File.Bytes, Rows: found.File.Rows,
			Partitions: found.layout.partitions, Values: found.layout.values(found.partition),
			Deletes: fingerprint(found.deletes), Entry: found,
			Range: func(path ...string) tablelog.Range {
				field, hasStatistics := s.leaves[leafKey(path)]
				if !hasStatistics {
					return tablelog.AnyValue
				}
				return found.File.rangeOf(field)
			},
		}
	}
	return files, nil
}

func (f *dataFile) checkFormat(format string) error {
	if f.Key != nil {
		return errEncrypted
	}
	if !strings.EqualFold(f.Format, format) {
		return fmt.Errorf("the Iceberg table's file %s has the format %.20s, and Millrace reads only its Parquet files",
			f.Path, f.Format)
	}
	return nil
}

func storedFileOf(file tablelog.File) (storedFile, error) {
	stored, isStored := file.Entry.(storedFile)
	if !isStored {
		return stored, fmt.Errorf("%s is not a file of the Iceberg table", file.Location)
	}
	return stored, nil
}
