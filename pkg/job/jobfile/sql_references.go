package jobfile

import (
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// referenceInSQL matches what looks like a reference. It leaves alone a count in a regular expression, as in \${2},
// and PostgreSQL's dollar-quoted arrays and JSON, as in $${a,b}$$.
var referenceInSQL = regexp.MustCompile(
	`(?:^|[^$])(\$\{\s*[A-Za-z_][^}]*\})|(\$\{(?:run_date|params\.|secrets\.)[^}]*\})`)

// refuseReferenceInSQL fails on a ${…} in SQL that would be sent as that text. Spark SQL's own parser refuses those
// in the text that it is given.
func (f *File) refuseReferenceInSQL(i int) error {
	key, text := f.foreignSQL(f.Job.Steps[i])
	found := referenceInSQL.FindStringSubmatch(text)
	if found == nil {
		return nil
	}
	written := found[1] + found[2]
	remedy := "write :run_date or :NAME, without quotes, for the value"
	if strings.HasPrefix(written, "${secrets.") {
		remedy = "a secret cannot stand in SQL; give the connection its credentials"
	}
	return f.StepError(i, key, "%.60s is not filled in inside SQL, and would be sent as that text; %s, "+
		"or join the text itself from '$' and '{…}'", written, remedy)
}

// foreignSQL returns a step's SQL with its key, unless Millrace's parser of Spark SQL has the last word on it.
func (f *File) foreignSQL(step contracts.Step) (key, text string) {
	switch {
	case step.Exec != nil:
		return "exec.sql", step.Exec.SQL
	case step.Read != nil:
		return "read.query", step.Read.Query
	case f.Job.Dialect == contracts.Spark && step.Engine == "":
		return "", ""
	case step.Check != nil:
		return "check.condition", step.Check.Condition
	case step.Write != nil:
		return "write.delete_when", step.Write.DeleteWhen
	default:
		return "sql", step.SQL
	}
}
