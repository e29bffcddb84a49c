package script

import (
	"maps"
	"path"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// FileRead is what spark.read is given.
type FileRead struct {
	// Format is "" for the session's default.
	Format string
	// Paths may be relative. The option path stands in for them.
	Paths   []string
	Options map[string]string
	// Columns are inferred if there are none.
	Columns contracts.Schema
}

// Files lists files and finds their columns. The source keeps both, as a DataFrame does, so it does not see a file that
// comes later.
func (p Planning) Files(read FileRead) (Source, error) {
	files, err := p.b.filesToRead(read)
	if err != nil {
		return Source{}, err
	}
	if len(files.Locations) == 0 && len(files.Columns) == 0 {
		return Source{}, invalid("UNABLE_TO_INFER_SCHEMA", "the read has no paths to take its columns from; give some")
	}
	view := &temporaryView{Name: "files", Files: files}
	if len(files.Locations) > 0 {
		view.Name = path.Base(beforeGlob(files.Locations[0]))
	}
	source := p.b.newSource(view)
	if err := p.b.list(source.named); err != nil {
		return Source{}, err
	}
	files.Columns = view.Described.Schema
	files.PartitionBy = view.Described.Deferred.PartitionColumns
	view.Columns = columnsOf(files.Columns)
	p.b.state.pinned[source.named.key] = view
	return source, nil
}

func (e *execution) filesToRead(read FileRead) (*contracts.FileSet, error) {
	paths := read.Paths
	if where, given := sparkfile.Option(read.Options, "path"); given {
		if len(paths) > 0 {
			return nil, invalid("", "the files are given twice, once as the option path; give them once")
		}
		paths = []string{where}
	}
	if err := checkDistinct(columnsOf(read.Columns)); err != nil {
		return nil, err
	}
	// The place is a stand-in, since there may be any number of paths.
	files, err := filesOf(e.formatOrDefault(read.Format), "/", read.Options, e.options.Dir)
	if err != nil {
		return nil, err
	}
	files.Columns = read.Columns
	files.Pinned = true
	files.Locations = make([]string, len(paths))
	for i, where := range paths {
		if files.Locations[i], err = absolute(where, e.options.Dir); err != nil {
			return nil, err
		}
	}
	return files, checkStorable(read.Columns)
}

// list describes the files of a source, unless it has them listed.
func (e *execution) list(named relation) error {
	view := named.temporary
	if view.Files == nil || view.Described != nil {
		return nil
	}
	described, err := e.world.Describe(e.ctx, e.readOf(named), e.settings.region())
	if err == nil {
		view.Described = &described
	}
	return err
}

// Table gives a query the rows of a source.
func (p Planning) Table(source Source) (spark.Table, error) {
	if err := p.b.list(source.named); err != nil {
		return spark.Table{}, err
	}
	return p.b.resolve(source.named)
}

// listAgain makes those of some relations list their files anew that are a program's reads of a changed place.
func (s *state) listAgain(keys []string, isChanged func(location string) bool) {
	for _, key := range keys {
		if view := s.pinned[key]; view != nil && slices.ContainsFunc(view.Files.Locations, isChanged) {
			view.Described = nil
		}
	}
}

// refreshFrame makes the reads within a view of a DataFrame list their files anew.
func (s *state) refreshFrame(view *temporaryView) {
	for _, key := range view.reads {
		if read := s.pinned[key]; read != nil {
			read.Described = nil
			s.changed(key)
		}
	}
}

// Listings returns the description of each set of files that has been read so far. It refuses a table, whose files are
// not listed until it is read.
func (p Planning) Listings() (listings []contracts.Manifest, _ error) {
	for _, step := range slices.Sorted(maps.Keys(p.b.inputs)) {
		switch named := p.b.inputs[step].relation; {
		case p.b.state.pinned[named.key] != nil:
			listings = append(listings, *named.temporary.Described)
		case named.table != nil || named.fileSet() != nil:
			return nil, refuse("inputFiles", "inputFiles is not supported on %s; select input_file_name()", named)
		}
	}
	return listings, nil
}
