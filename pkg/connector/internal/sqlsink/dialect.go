package sqlsink

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// In each statement the target has the alias Stored, and a work table with rows of the load has the alias Fresh.
const (
	Stored = "stored_row"
	Fresh  = "fresh_row"
)

// ErrConflict is in an error that another client's transaction may have caused: a deadlock, a row that has changed
// since the snapshot, or a table that has just been created or dropped. Publish then tries again, with NoWriters.
var ErrConflict = errors.New("another client changed the table meanwhile")

// ErrLocked is in the error for a lock that was not granted in time.
var ErrLocked = errors.New("another client holds a lock")

// ErrDuplicate is in the error for a row that a unique index refuses.
var ErrDuplicate = errors.New("duplicate key")

// ErrReferenced is in the error for a row that a foreign key which is checked RowByRow has kept from being deleted.
// Only that statement has been undone.
var ErrReferenced = errors.New("another row points at the row")

// Dialect is what differs between the databases, apart from what needs a connection. It is safe for concurrent use.
// Where a method takes a table as a string, that is its quoted name.
type Dialect interface {
	Syntax() rdbms.Syntax
	// OpenSession connects for a job in that time zone.
	OpenSession(ctx context.Context, timezone string) (Session, error)
	// TransactionalDDL says that a transaction may create, alter and rename tables. Otherwise columns are changed before
	// the load's transaction, and a new table gets its name after it.
	TransactionalDDL() bool

	// NewColumn returns the column that holds all values of one of the load's, with its Name, Type, Base and Fixed.
	NewColumn(load connector.Load, column contracts.Column, isUUID bool) (Column, error)
	// Fit says what a column can hold. The caller sets Nullable.
	Fit(column Column) fit.Type
	// SurelyFits reports whether a look at a chunk, quicker than the plan's Check, shows that it would pass that.
	SurelyFits(plan *fit.Plan, file string) bool

	// Same is the condition that two values of a column, neither of them NULL, are one key.
	Same(column Column, a, b string) string
	// Sortable is a value of a column in the form that sorts as in Spark. Text sorts by its bytes.
	Sortable(column Column, value string) string
	// Update is the statement that sets columns in each row of the table that meets a condition with a work table's row.
	Update(table, work string, set []Assignment, condition string) string
	// Delete is the statement that removes rows from a table, which the condition knows by the alias.
	Delete(table, alias, condition string) string
	// Insert is the statement that adds a query's rows, also to columns that count by themselves.
	Insert(table, columns, query string) string

	// Conditions says how conditions on the columns are written. The caller sets Quote.
	Conditions(columns []rdbms.Column) pushdown.Source
	// Digest is text of up to 64 hexadecimal digits, which is equal only for values that are the same byte by byte.
	// Each value has the type of the column at its position.
	Digest(columns []Column, values []string) string
	// SelectDistinct starts a query, up to its FROM, that has a row for each value of the first expression.
	SelectDistinct(expressions []string) string
}

// Assignment gives a column, which is not quoted, the value of an expression or DEFAULT.
type Assignment struct{ Column, Value string }

// Lock says whom a transaction keeps away from the whole of its table.
type Lock int

// The locks. A database may take weaker ones, if its row locks do the same work.
const (
	RowsOnly  Lock = iota // It keeps out only changes of the table's columns.
	NoWriters             // Readers go on.
	NoOne                 // The transaction will change the table's columns.
)

// Claim names some work on a load, of which only one attempt may be under way.
type Claim struct {
	Load string
	// Part is the index of the chunk that is staged, or WholeLoad.
	Part int
}

// WholeLoad is the Part of a Claim to publish or discard.
const WholeLoad = -1

// Session is one connection. Its errors are as those of an rdbms.Session, and its waits for locks are bounded.
type Session interface {
	rdbms.Session
	// Change runs a statement, and counts the rows that it matched, even those that kept their values.
	Change(ctx context.Context, statement rdbms.SQL) (int64, error)
	// Reset gives up what a call that has succeeded still holds, and reports whether the session may serve another.
	Reset(ctx context.Context) bool

	// Describe looks at a table, which may be missing. It refuses one that no load could fill, such as a view. The schema
	// is "" if the job names none.
	Describe(ctx context.Context, schema, name string) (Table, error)
	// CheckAccess fails, naming the grant, if the user may not make the load.
	CheckAccess(ctx context.Context, load connector.Load, target Table) error
	// CreateState creates the target's schema and the StateTable in it, unless they exist.
	CreateState(ctx context.Context, target Table) error
	// Create makes a table with the Columns, their comments and its own, unless it exists. It must outlast a crash.
	Create(ctx context.Context, table Table) error
	// Adopt gives a table that Create made the target's name, a unique index on the write's key and an index on its
	// partitions. The name must be the last thing to change.
	Adopt(ctx context.Context, staging, target Table, write contracts.Write) error
	// Alter makes all the changes or none.
	Alter(ctx context.Context, target Table, changes []Change) error

	// Displace waits until no other session works under the claim, or under any of the load's if it is for WholeLoad. It
	// ends a session whose client has gone silent, as a paused worker does.
	Displace(ctx context.Context, claim Claim) error
	// BeginWrite starts a transaction under a claim, which may be zero. No statement of it may undo another client's
	// change that its earlier statements did not see. The table is "" if there is none to lock.
	BeginWrite(ctx context.Context, claim Claim, table string, lock Lock) error
	// CreateWork makes a table that lasts for the transaction, and returns its quoted name. Each column has its Base and
	// its Collation, and takes NULL. The key names the columns by which rows will be looked up.
	CreateWork(ctx context.Context, target Table, name string, columns []Column, key []string) (string, error)
	// Copy adds the rows that the plan makes of a chunk, which has passed the plan's Check, and counts them.
	Copy(ctx context.Context, table string, plan *fit.Plan, file, scratch string) (int64, error)
	// Analyze readies a filled work table for joins.
	Analyze(ctx context.Context, work string) error
	// DeleteRepeats leaves one row for each key, among the target's rows that meet the condition on Stored.
	DeleteRepeats(ctx context.Context, target Table, key []string, condition string) error
	// NameRows returns the condition that Stored is the row which the RowIDColumn of Fresh names. It fails with
	// connector.RowsChanged unless the target is as the statement read it. After that test it must call alter, which
	// changes the target's columns if that is still to do. Rows that no condition can tell apart it may change itself,
	// and take out of the work table.
	NameRows(ctx context.Context, load connector.Load, target Table, work string, alter func() error) (string, error)
	// Finish does what else follows from storing values in the columns, just before the commit. It returns notes.
	Finish(ctx context.Context, target Table, filled []string) ([]string, error)
}

// ReferrerFinder is a Session whose Describe leaves out a table's Referrers, as they are slow to find. It is asked only
// for a load that may delete rows.
type ReferrerFinder interface {
	Referrers(ctx context.Context, target Table) ([]Referrer, error)
}
