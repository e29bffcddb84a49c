package lake

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Source reads a table. Describe needs one from NewSource; the zero Source can Extract what any has described.
type Source struct {
	files      []foundFile
	definition *definition // nil unless Millrace created the table
	passedOver []string
}

type foundFile struct {
	contracts.NamedObject
	partition
}

// NewSource returns a source for the files that a read step found, or nil if they are no lake table:
// neither under name=value folders nor in a table that Millrace created.
func NewSource(ctx context.Context, request connector.Request, found []contracts.NamedObject) (connector.Source, error) {
	pattern := request.Read.File + request.Read.Sandbox + request.Read.Path
	if pattern == "" {
		return nil, nil
	}
	var s Source
	for _, file := range found {
		p, _ := partitionOf(below(pattern, file.Name))
		s.files = append(s.files, foundFile{NamedObject: file, partition: p})
	}
	if err := s.findDefinition(ctx, request.Objects); err != nil {
		return nil, err
	}
	partitioned := slices.IndexFunc(s.files, func(file foundFile) bool { return len(file.names) > 0 })
	if s.definition == nil && len(found) > 0 {
		if file := found[max(partitioned, 0)]; hasFormat(file.Name, parquet) && file.Name != path.Clean(pattern) {
			if err := refuseLogged(ctx, request.Objects, file); err != nil {
				return nil, err
			}
		}
	}
	if partitioned < 0 && s.definition == nil {
		return nil, nil
	}
	return s, s.keepData()
}

// below is the part of a file's name that the pattern leaves open. As in Spark, the folders that a path
// spells out make no columns.
func below(pattern, name string) string {
	fixed, names := strings.Split(strings.TrimLeft(path.Clean(pattern), "/"), "/"), strings.Split(strings.TrimLeft(name, "/"), "/")
	for len(fixed) > 0 && len(names) > 1 && fixed[0] == names[0] {
		fixed, names = fixed[1:], names[1:]
	}
	return strings.Join(names, "/")
}

// tableOf is the folder above a file's partitions.
func tableOf(key string) string {
	folder := path.Dir(key)
	for isPartitionFolder(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	return folder
}

// inTableOf looks for a file at the top of the table that holds another.
func inTableOf(ctx context.Context, objects objectstore.Objects, file contracts.Object, name string) (_ contracts.Object, found bool, err error) {
	object, err := objects.Beside(ctx, file, path.Join(tableOf(file.Key), name))
	if errors.Is(err, objectstore.ErrNotFound) {
		return object, false, nil
	}
	return object, err == nil, err
}

// findDefinition also refuses tables that show part of a write.
func (s *Source) findDefinition(ctx context.Context, objects objectstore.Objects) error {
	var own contracts.Object
	written := map[string]bool{}
	for _, file := range s.files {
		if _, isOwn := ownRows(file.Object.Key); !isOwn || written[tableOf(file.Object.Key)] {
			continue
		}
		own, written[tableOf(file.Object.Key)] = file.Object, true
		if flag, found, err := inTableOf(ctx, objects, own, publishingFile); err != nil {
			return err
		} else if found {
			return retryable.Mark(fmt.Errorf("the table %s shows part of a write; read it once that is published, "+
				"or if that run has failed, run it again or delete %s", tableOf(file.Name), flag.Key))
		}
	}
	outside := func(file foundFile) bool { return holdsRows(file.Name) && !written[tableOf(file.Object.Key)] }
	if len(written) != 1 || slices.ContainsFunc(s.files, outside) {
		return nil
	}
	stored, found, err := inTableOf(ctx, objects, own, definitionFile)
	if found {
		s.definition = new(definition)
		*s.definition, err = readRecord[definition](ctx, objects, stored)
	}
	return err
}

// refuseLogged keeps a Delta table's old versions from being read as rows.
func refuseLogged(ctx context.Context, objects objectstore.Objects, file contracts.NamedObject) error {
	for _, name := range []string{"_delta_log/00000000000000000000.json", "_delta_log/_last_checkpoint", ".hoodie/hoodie.properties"} {
		if _, found, err := inTableOf(ctx, objects, file.Object, name); err != nil {
			return err
		} else if found {
			return fmt.Errorf("the log in %s decides which files of %s hold its rows, and Millrace does not read it; export the table as plain Parquet",
				path.Dir(name), tableOf(file.Name))
		}
	}
	return nil
}

// keepData drops what lies among the table's files but holds none of its rows, such as a README.
func (s *Source) keepData() error {
	isParquet := s.isParquet()
	s.files = slices.DeleteFunc(s.files, func(file foundFile) bool {
		stray := !holdsRows(file.Name) && (len(file.names) == 0 || isParquet && path.Ext(file.Name) != "")
		if s.definition != nil {
			stray = !hasFormat(file.Name, s.definition.Format)
		}
		if stray {
			s.passedOver = append(s.passedOver, file.Name)
		}
		return stray
	})
	for _, file := range s.files {
		if first := s.files[0]; !sameNames(file.names, first.names) {
			return fmt.Errorf("%s and %s are not partitioned alike, so they are not one table; narrow the path", first.Name, file.Name)
		}
		for i, name := range file.names {
			if slices.ContainsFunc(file.names[:i], func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
				return fmt.Errorf("%s has two values for the partition column %q; narrow the path", file.Name, name)
			}
		}
	}
	return nil
}

func (s Source) isParquet() bool {
	if s.definition != nil {
		return s.definition.Format == parquet
	}
	return slices.ContainsFunc(s.files, func(file foundFile) bool { return path.Ext(file.Name) == "."+parquet && len(file.names) > 0 })
}
