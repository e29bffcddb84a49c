package lake

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// World leads to the files that a table's log names outside its folder.
type World = commit.World

// VersionedSource reads the table that a read step's `path` or `file` has found. The world may be nil.
func VersionedSource(world World, request connector.Request, found contracts.NamedObject) (connector.Source, error) {
	folder, format := versioned.OfLogFile(found.Object.Key)
	if request.Read.File != "" && !found.Object.Local {
		return nil, found.RefuseUpload()
	}
	return versionedAt(world, request, folder, format)
}

// DescribedSource is the source that has described a read step's `path` or `file`.
func DescribedSource(world World, request connector.Request, described contracts.Manifest) (connector.Source, error) {
	if described.Deferred.Format == "" {
		return Source{}, nil
	}
	folder, err := versioned.DescribedKey(described)
	if err != nil {
		return nil, err
	}
	return versionedAt(world, request, folder, described.Deferred.Format)
}

func versionedAt(
	world World, request connector.Request, folder string, format contracts.StorageFormat,
) (_ connector.Source, err error) {
	read := request.Read
	var store objectstore.Store = objectstore.NewFolder("/")
	switch {
	case read.File == "":
		store, err = request.Objects.Connect(read.Connection)
	case !request.Objects.AllowLocal:
		err = errors.New("a server does not read its own files for a job; read the table through a connection")
	}
	if err != nil {
		return nil, err
	}
	table, err := versioned.AtPath(world, store, read.Connection, folder, format)
	table.Name = cmp.Or(strings.TrimSuffix(read.File, "/"), table.Name, ".")
	return versioned.NewSource(table), err
}

// RefuseVersionKeys fails if the read of a source that is no versioned table has a key that needs one.
func RefuseVersionKeys(read contracts.Read) error {
	switch {
	case read.AsOf != contracts.AsOf{}:
		return errors.New("only a Delta or an Iceberg table has earlier versions, and this source is neither; " +
			"remove `version_as_of` and `timestamp_as_of`, or name the table's own folder")
	case contracts.StorageFormat(read.Format).Versioned():
		return fmt.Errorf("%s has no log of the format %s; name the table's own folder", read.File+read.Path, read.Format)
	default:
		return nil
	}
}
