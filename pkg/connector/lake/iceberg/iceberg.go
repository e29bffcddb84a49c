// Package iceberg reads and writes the metadata and the manifests of Apache Iceberg tables. It reads format versions 1
// to 3, and writes 1 and 2.
package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// MetadataFolder is where a table keeps all but its data files, unless its properties say otherwise.
const MetadataFolder = "metadata"

type log struct {
	pointer Pointer
	// location is the table's folder as the caller spells it. It may be "" for a table that exists.
	location string
	storage  storage
	// last is the metadata that was read last, which a load reads several times.
	last atomic.Pointer[table]
}

// New returns the log of the table whose metadata a catalog points to. The location is where a new table goes.
func New(pointer Pointer, location string, reach catalog.Reach) tablelog.Log {
	return &log{pointer: pointer, location: catalog.Normalise(location), storage: storage{reach}}
}

func (*log) Format() contracts.StorageFormat { return contracts.IcebergTable }

// load reads the current metadata.
func (l *log) load(ctx context.Context) (*table, error) {
	source, err := l.pointer.Load(ctx)
	if err != nil {
		return nil, err
	}
	if source.JSON == nil {
		source.JSON, err = l.storage.readMetadata(ctx, source.Location)
		if err != nil {
			return nil, err
		}
	}
	last := l.last.Load()
	if last != nil && bytes.Equal(last.source.JSON, source.JSON) {
		return &table{metadata: last.metadata, source: source}, nil
	}
	parsed, err := parseMetadata(source.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Location, err)
	}
	loaded := &table{metadata: parsed, source: source}
	l.last.Store(loaded)
	return loaded, nil
}

// table is metadata with where it came from. It never changes.
type table struct {
	*metadata
	source Metadata
}
