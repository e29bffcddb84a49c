package sqlsink

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
)

const (
	// ownPrefix starts the names of the tables that Millrace keeps beside a target.
	ownPrefix = "_millrace_"
	// declaredComment marks a column whose NOT NULL or UUID comes from its source, and is no rule of the user's.
	declaredComment = "[typed as its source declares]"
)

// Table is a target as one call found it.
type Table struct {
	// Schema is where the table is, or would be created.
	Schema  string   `json:"schema"`
	Name    string   `json:"name"`
	Comment string   `json:"comment,omitempty"`
	Columns []Column `json:"columns,omitempty"` // none if the table is missing
	// Rigid says that a column's type should change only when a value needs that, as views depend on it.
	Rigid bool `json:"rigid,omitempty"`
	// InsertOnly says that Copy cannot fill the table, so that rows reach it through a work table.
	InsertOnly bool       `json:"insert_only,omitempty"`
	Referrers  []Referrer `json:"referrers,omitempty"`
	// MaySkip says that an UPDATE or a DELETE may pass over a row without an error, as a trigger can make it do.
	MaySkip bool `json:"may_skip,omitempty"`
	// Blank is as in drift.Table. Describe leaves it unset.
	Blank []string `json:"blank,omitempty"`

	// HasSchema and HasState say whether the schema exists, and the StateTable in it.
	HasSchema bool `json:"-"`
	HasState  bool `json:"-"`
}

// Column is a column of a Table.
type Column struct {
	Name string `json:"name"`
	// Type is as the database's DDL spells it. Base is the same without any rule of its own, such as a domain has.
	Type string `json:"type"`
	Base string `json:"base"`
	// Collation is as the DDL spells it, or "" for the default.
	Collation string   `json:"collation,omitempty"`
	Labels    []string `json:"labels,omitempty"` // of an enum
	Comment   string   `json:"comment,omitempty"`

	Nullable   bool `json:"nullable,omitempty"`
	HasDefault bool `json:"has_default,omitempty"`
	Generated  bool `json:"generated,omitempty"`
	// InsertOnly says that an INSERT may give it a value, and an UPDATE may not.
	InsertOnly bool `json:"insert_only,omitempty"`
	// Fixed says that it is not exactly one of Spark's types, so that no load may widen it.
	Fixed bool `json:"fixed,omitempty"`
}

// Referrer is a foreign key that points at a Table.
type Referrer struct {
	Constraint string   `json:"constraint"`
	Schema     string   `json:"schema"`
	Table      string   `json:"table"`
	Columns    []string `json:"columns"`
	// Key has the columns that are pointed at.
	Key []string `json:"key"`
	// Cascades says that deleting a row removes or changes those that point at it.
	Cascades bool `json:"cascades,omitempty"`
	// Follows says that a new value in a row's Key changes the rows that point at it.
	Follows bool `json:"follows,omitempty"`
	// RowByRow says that it is checked after each row, and not after the statement.
	RowByRow bool `json:"row_by_row,omitempty"`
}

// Change adds a column, or gives one another Type or lets it take NULL.
type Change struct {
	// From has no Name if the column is new.
	From, To Column
	// Blank says that the column holds only NULL, so there is nothing to cast.
	Blank bool

	note string
}

// Missing reports whether the table does not exist.
func (t Table) Missing() bool { return len(t.Columns) == 0 }

// Column returns the column of exactly that name, or one without a name.
func (t Table) Column(name string) Column {
	at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		return Column{}
	}
	return t.Columns[at]
}

func (t Table) same(other Table) bool {
	t.HasSchema = other.HasSchema
	t.HasState = other.HasState
	return reflect.DeepEqual(t, other)
}

func (t Table) isOwn() bool {
	isMarked := func(c Column) bool { return strings.Contains(c.Comment, connector.CreatedComment) }
	return strings.Contains(t.Comment, connector.CreatedComment) || slices.ContainsFunc(t.Columns, isMarked)
}

func (t Table) refersToItself(r Referrer) bool { return r.Schema == t.Schema && r.Table == t.Name }

// isInnerByStatement reports whether a foreign key is the table's own, and is checked once a statement has ended.
func (t Table) isInnerByStatement(r Referrer) bool { return t.refersToItself(r) && !r.RowByRow }

func (t Table) hasSelfReference() bool { return slices.ContainsFunc(t.Referrers, t.refersToItself) }

func (t Table) isPointedAt(column string) bool {
	return slices.ContainsFunc(t.Referrers, func(r Referrer) bool { return slices.Contains(r.Key, column) })
}

// beside returns a table of one load in the target's schema. Its name is short enough for any database.
func (t Table) beside(role, load string) Table {
	digest := sha256.Sum256([]byte(load))
	return Table{Schema: t.Schema, Name: fmt.Sprintf("%s%s_%x", ownPrefix, role, digest[:10])}
}

// with returns the table as it is after the changes.
func (t Table) with(changes []Change) Table {
	t.Columns = slices.Clone(t.Columns)
	for _, change := range changes {
		at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == change.To.Name })
		if at < 0 {
			t.Columns = append(t.Columns, change.To)
		} else {
			t.Columns[at] = change.To
		}
	}
	return t
}
