package duck

import (
	"errors"
	"regexp"
)

// Excerpt matches the lines that end a DuckDB error. Its groups are their prefix, the SQL, and the caret's indent.
var Excerpt = regexp.MustCompile(`\n+(LINE \d+: (?:\.\.\.)?)(.*)\n( *)\^+\s*$`)

// WithoutExcerpt drops the SQL excerpt from an error, for SQL that Millrace wrote around the user's.
func WithoutExcerpt(err error) error {
	if err != nil && Excerpt.MatchString(err.Error()) {
		return errors.New(Excerpt.ReplaceAllString(err.Error(), ""))
	}
	return err
}
