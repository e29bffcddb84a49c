package jobfile

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

var (
	rowReference = regexp.MustCompile(`^\$\{row\.([^}]+)\}$`)
	// takesRow matches the keys that may refer to a row of `for_each`.
	takesRow = regexp.MustCompile(`^steps\[\d+\]\.read\.http\.(url$|body$|query\.|headers\.)`)
	// fixedHeader matches the headers that choose the host, and how values are escaped.
	fixedHeader = regexp.MustCompile(`(?i)^steps\[\d+\]\.read\.http\.headers\.(host|content-type)$`)
)

// rowText gives what stands for a row's column at a key, after the text before.
func rowText(column string, at path, before string) (string, error) {
	switch {
	case !takesRow.MatchString(string(at)):
		return "", errors.New("a row's value can stand only in the `url`, `query`, `headers` and `body` of `http`")
	case fixedHeader.MatchString(string(at)):
		return "", errors.New("a row cannot choose this header; give it one value for all rows")
	case urlText.MatchString(string(at)):
		return httpapi.RowText(column), httpapi.CheckRowPlace(before)
	default:
		return httpapi.RowText(column), nil
	}
}

func (f *File) checkForEach(i int, read contracts.Read) error {
	api := *read.HTTP
	if api.ForEach == "" {
		return f.refuseKeysOfForEach(i, api)
	}
	if err := f.checkEarlierTable(i, "read.http.for_each", api.ForEach); err != nil {
		return err
	}
	known := choices[reflect.TypeOf(api.NotFound)]
	if api.NotFound != "" && !slices.Contains(known, string(api.NotFound)) {
		return f.StepError(i, "read.http.not_found", "`not_found` is %s", strings.Join(known, " or "))
	}
	if len(httpapi.RowColumns(api)) == 0 {
		return f.StepError(i, "read.http.for_each", "every row would make the same request; "+
			"put a column of the row in `url`, `query`, `headers` or `body`, as in ${row.id}")
	}
	declared, _ := contracts.ParseSchema(read.Schema) // The file options' check reports a fault in it.
	for _, name := range api.Keep {
		if declared.Index(contracts.KeptPrefix+name) >= 0 {
			return f.StepError(i, "read.schema", "`keep` adds the column %q, and `schema` has only the records' own; "+
				"remove it from one of them", contracts.KeptPrefix+name)
		}
	}
	return nil
}

func (f *File) refuseKeysOfForEach(i int, api contracts.HTTPRead) error {
	const remedy = "; name the step that has the rows in `for_each`%s"
	hint := suggest.Hint("", f.TablesBefore(i))
	switch columns := httpapi.RowColumns(api); {
	case len(columns) > 0:
		return f.StepError(i, "read.http", "${row.%s} needs a row"+remedy, columns[0], hint)
	case len(api.Keep) > 0:
		return f.StepError(i, "read.http.keep", "`keep` needs a row"+remedy, hint)
	case api.NotFound != "":
		return f.StepError(i, "read.http.not_found", "`not_found` is about one row's request"+remedy, hint)
	default:
		return nil
	}
}
