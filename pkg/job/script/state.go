package script

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"maps"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// state is what a session knows between two batches. A statement changes it only once nothing more can fail.
type state struct {
	Run     string     `json:"run,omitempty"`
	Done    checkpoint `json:"done"`
	Current progress   `json:"current,omitzero"`
	Exited  bool       `json:"exited,omitempty"`
	// Catalog is the name that USE has given the session's catalog, if it has.
	Catalog string `json:"catalog,omitempty"`
	// Database is spelled as USE spelled it, as current_database() shows that.
	Database  string                    `json:"database"`
	Settings  map[string]string         `json:"settings,omitempty"`
	Variables map[string]spark.Variable `json:"variables,omitempty"`
	// Views, Caches and Emptied go by the keys of relations.
	Views   map[string]*temporaryView `json:"views,omitempty"`
	Caches  map[string]*cache         `json:"caches,omitempty"`
	Emptied map[string]emptying       `json:"emptied,omitempty"`
	// Batches counts the finished batches of the statements that start on BatchLine, to tell their steps apart.
	BatchLine int `json:"batch_line,omitempty"`
	Batches   int `json:"batches,omitempty"`
	// pinned has a program's reads of files, by their keys.
	pinned map[string]*temporaryView
}

func newState() state {
	return state{
		Database: contracts.DefaultDatabase, Settings: map[string]string{}, Variables: map[string]spark.Variable{},
		Views: map[string]*temporaryView{}, Caches: map[string]*cache{}, Emptied: map[string]emptying{},
		pinned: map[string]*temporaryView{},
	}
}

// checkpoint is the end of a statement, with a digest of the script up to there.
type checkpoint struct {
	Cursor statement.Cursor `json:"cursor"`
	Digest string           `json:"digest,omitempty"`
}

// progress is how far the current statement has come. It is planned from its start after each of its batches.
type progress struct {
	Start statement.Position `json:"start"`
	End   checkpoint         `json:"end"`
	// Inserted counts the parts of a multi-insert that are done.
	Inserted int `json:"inserted,omitempty"`
	// FromEngine is the result of its query, once an engine has run that.
	FromEngine *contracts.Output `json:"from_engine,omitempty"`
	Merge      mergeProgress     `json:"merge,omitzero"`
	// Waiting is set while a batch is being run.
	Waiting *sequel `json:"waiting,omitempty"`
}

// sequel is what follows when a batch has succeeded.
type sequel struct {
	// More says that the statement does not end with this batch.
	More bool `json:"more,omitempty"`
	// At most one of these six takes the batch's result.
	Print       bool     `json:"print,omitempty"`
	Assign      []string `json:"assign,omitempty"`
	Cache       *cache   `json:"cache,omitempty"`
	FromEngine  bool     `json:"from_engine,omitempty"`
	MergeSource bool     `json:"merge_source,omitempty"`
	MergeRanges bool     `json:"merge_ranges,omitempty"`
	// Counts is the statement whose changed rows are to be counted in an answer.
	Counts statement.RowChangeKind `json:"counts,omitempty"`
	// Upkept is set for a change whose files are to be counted in an answer.
	Upkept *upkept `json:"upkept,omitempty"`
	// View is made by CACHE TABLE … AS.
	View    *temporaryView      `json:"view,omitempty"`
	Inserts bool                `json:"inserts,omitempty"`
	Emptied map[string]emptying `json:"emptied,omitempty"`
}

func (s sequel) needsResult() bool {
	return s.Print || s.Assign != nil || s.Cache != nil || s.FromEngine || s.MergeSource || s.MergeRanges
}

// emptying is how a script has got rid of the rows that a table had before the script began.
type emptying string

const (
	notEmptied emptying = ""
	// cleared means that the rows were deleted.
	cleared emptying = "cleared"
	// remade means that the table was dropped or created, which leaves the files of an external one.
	remade emptying = "remade"
)

func (s *state) finish(then sequel) {
	s.Batches = s.batchesOn(s.Current.Start.Line) + 1
	s.BatchLine = s.Current.Start.Line
	maps.Copy(s.Emptied, then.Emptied)
	if then.View != nil {
		s.Views[then.View.key()] = then.View
	}
	if then.Inserts {
		s.Current.Inserted++
		s.Current.FromEngine = nil
	}
	if !then.More {
		s.complete(s.Current.End)
	}
}

func (s *state) batchesOn(line int) int {
	if line != s.BatchLine {
		return 0
	}
	return s.Batches
}

func (s *state) complete(end checkpoint) {
	s.Done = end
	s.Current = progress{}
}

// forgetRows drops all that was kept of rows and files. They are read again when they are needed.
func (s *state) forgetRows() {
	s.Current.FromEngine = nil
	s.Current.Merge = mergeProgress{}
	for _, cached := range s.Caches {
		cached.Rows = nil
	}
	s.forgetDescriptions()
}

func (s *state) forgetDescriptions() {
	for _, view := range s.Views {
		view.Described = nil
	}
}

// digester hashes ever longer beginnings of a script, and reads each byte once.
type digester struct {
	hash   hash.Hash
	hashed int
}

func (d *digester) upTo(script string, end int) string {
	if d.hash == nil || end < d.hashed {
		*d = digester{hash: sha256.New()}
	}
	_, _ = io.WriteString(d.hash, script[d.hashed:end]) // A hash takes any bytes.
	d.hashed = end
	return hex.EncodeToString(d.hash.Sum(nil))
}
