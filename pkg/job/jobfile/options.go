package jobfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// SetOption sets one key of a read step from its text, as a job file would.
func SetOption(options *contracts.FileOptions, name, text string) error {
	keys := keysOf(reflect.TypeOf(*options))
	at := slices.Index(namesOf(keys), name)
	if at < 0 {
		return ArgumentError{fmt.Errorf("unknown option %q%s", name, suggest.Hint(name, namesOf(keys)))}
	}
	target := allocated(reflect.ValueOf(options).Elem().FieldByIndex(keys[at].index))
	err := (&decoder{File: &File{}}).scalar(text, token.StringType, target, path(name))
	if refusal := new(Error); errors.As(err, &refusal) {
		return ArgumentError{errors.New(refusal.Message)}
	}
	return err
}

// OptionLines spells the options that are set as lines of a job file.
func OptionLines(options contracts.FileOptions) []string {
	var lines []string
	for _, key := range keysOf(reflect.TypeOf(options)) {
		value := reflect.ValueOf(options).FieldByIndex(key.index)
		switch {
		case value.IsZero():
		case value.Kind() == reflect.String: // Go's escapes are all YAML's too
			lines = append(lines, key.name+": "+strconv.Quote(strings.ReplaceAll(value.String(), "${", "$${")))
		default:
			lines = append(lines, fmt.Sprintf("%s: %v", key.name, reflect.Indirect(value)))
		}
	}
	return lines
}
