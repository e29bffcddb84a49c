package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/secret"
)

var (
	reference         = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	stringOrReference = regexp.MustCompile(httpapi.JSONString.String() + "|" + reference.String())
	namedReference    = regexp.MustCompile(`^\$\{(params|secrets)\.([^}]*)\}$`)
	runDateReference  = regexp.MustCompile(`^\$\{run_date((?:[+-][0-9]{1,5}[A-Za-z]+)*)(?::(.+))?\}$`)

	// sqlText matches the keys that hold SQL. They take no ${…}, but :name, which is bound as a value.
	sqlText = regexp.MustCompile(
		`^steps\[\d+\]\.(sql|read\.query|exec\.sql|check\.condition|write\.where|write\.delete_when)$`)
	// takesSecrets matches the keys that may refer to secrets, because no summary or plan shows them.
	takesSecrets = regexp.MustCompile(
		`^steps\[\d+\]\.(read\.http\.(url$|body$|query\.|headers\.|auth\.)|` +
			`(read|exec)\.(command\[[1-9]|env\.)|pyspark\.(args|env))`)
	urlText = regexp.MustCompile(`^steps\[\d+\]\.read\.http\.(url|auth\.token_url)$`)
)

// fillSteps replaces the ${…} references in what the steps do, but not in their names and labels.
func (f *File) fillSteps() error {
	for i := range f.Job.Steps {
		if err := f.checkProgramNames(i); err != nil {
			return err
		}
		step := reflect.ValueOf(&f.Job.Steps[i]).Elem()
		for _, key := range keysOf(step.Type()) {
			if part := step.FieldByIndex(key.index); part.Kind() == reflect.Pointer || key.name == "engine" {
				if err := f.fill(part, stepPath(i).key(key.name)); err != nil {
					return err
				}
			}
		}
		if err := f.refuseReferenceInSQL(i); err != nil {
			return err
		}
		if read := f.Job.Steps[i].Read; read != nil && read.HTTP != nil {
			if err := f.fillBody(read.HTTP, stepPath(i).key("read.http.body")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) fill(value reflect.Value, at path) (err error) {
	value = reflect.Indirect(value)
	switch value.Kind() {
	case reflect.Struct:
		for _, key := range keysOf(value.Type()) {
			fieldErr := f.fill(value.FieldByIndex(key.index), at.key(key.name))
			err = cmp.Or(err, fieldErr)
		}
	case reflect.Slice:
		if texts, areTexts := value.Addr().Interface().(*[]string); areTexts {
			return f.fillTexts(texts, at)
		}
		for i := 0; i < value.Len() && err == nil; i++ {
			err = f.fill(value.Index(i), at.item(i))
		}
	case reflect.Map:
		err = f.fillEntries(value, at)
	case reflect.String:
		if sqlText.MatchString(string(at)) || value.Type() == reflect.TypeFor[contracts.HTTPBody]() {
			return nil
		}
		place := secret.Verbatim
		if urlText.MatchString(string(at)) {
			place = httpapi.InURL
		}
		var text string
		text, err = f.fillText(value.String(), at, place)
		value.SetString(text)
	}
	return err
}

func (f *File) fillEntries(entries reflect.Value, at path) error {
	names := entries.MapKeys()
	slices.SortFunc(names, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
	for _, name := range names {
		if strings.Contains(name.String(), "${") {
			return f.errorIn(at.key(name.String()), "${…} is filled in values, not in keys")
		}
		entry := reflect.New(entries.Type().Elem()).Elem()
		entry.Set(entries.MapIndex(name))
		if err := f.fill(entry, at.key(name.String())); err != nil {
			return err
		}
		entries.SetMapIndex(name, entry)
	}
	return nil
}

// fillBody fills the references in a request's body. In JSON, a reference outside any string becomes one
// value of the parameter's own type.
func (f *File) fillBody(read *contracts.HTTPRead, at path) (err error) {
	place := httpapi.InBody(*read)
	if !httpapi.HasJSONBody(*read) {
		text, err := f.fillText(string(read.Body), at, place)
		read.Body = contracts.HTTPBody(text)
		return err
	}
	if !isPlain(string(read.Body)) {
		return f.errorIn(at, "%s", errNotPlain)
	}
	fillOne := func(written string) (text string) {
		if err != nil {
			return ""
		}
		if list, isList := f.listNamed(written); isList {
			err = f.admitList(list, at)
			return list.Text
		}
		if row := rowReference.FindStringSubmatch(written); row != nil {
			return httpapi.RowJSON(row[1])
		}
		if written[0] != '"' && !f.isNumberOrBoolean(written) {
			written = `"` + written + `"`
		}
		text, err = f.fillText(written, at, place)
		return text
	}
	read.Body = contracts.HTTPBody(stringOrReference.ReplaceAllStringFunc(string(read.Body), fillOne))
	return err
}

func (f *File) isNumberOrBoolean(written string) bool {
	named := namedReference.FindStringSubmatch(written)
	if named == nil || named[1] != "params" {
		return false
	}
	kind := f.Job.Params[named[2]].Type.Kind
	return kind != contracts.String && kind != contracts.Date
}

var errNotPlain = errors.New("this text is not UTF-8, or holds the noncharacter U+FDD0 or U+FDD1; remove it")

// isPlain reports whether text cannot be taken for a reference to a secret or a row, once the job is filled.
func isPlain(text string) bool { return secret.Plain(text) && !httpapi.MentionsRow(text) }

func (f *File) fillText(text string, at path, place secret.Placer) (string, error) {
	private := takesSecrets.MatchString(string(at))
	if private && !isPlain(text) {
		return "", f.errorIn(at, "%s", errNotPlain)
	}
	var filled strings.Builder
	done := 0
	for _, span := range reference.FindAllStringIndex(text, -1) {
		filled.WriteString(text[done:span[0]])
		value, err := f.lookUp(text[span[0]:span[1]], at, filled.String(), place)
		if err == nil {
			err = f.countFilled(value)
		}
		if err != nil {
			return "", f.errorIn(at, "%s", err)
		}
		filled.WriteString(value)
		done = span[1]
	}
	return filled.String() + text[done:], nil
}

func (f *File) countFilled(text string) error {
	f.filled += len(text)
	if f.filled > MaxBytes {
		return errors.New("parameters make this job file too large; split the job")
	}
	return nil
}

// lookUp gives the text for a reference at a key, after the text before. An error does not quote private text, which
// may refer to secrets.
func (f *File) lookUp(written string, at path, before string, place secret.Placer) (text string, err error) {
	private := takesSecrets.MatchString(string(at))
	row := rowReference.FindStringSubmatch(written)
	named := namedReference.FindStringSubmatch(written)
	date := runDateReference.FindStringSubmatch(written)
	switch {
	case strings.HasPrefix(written, "$$"):
		return written[1:], nil
	case named != nil && named[1] == "secrets":
		text, err = secretReference(named[2], private)
	case named != nil:
		text, err = f.paramText(named[2], private, before, place)
	case row != nil:
		text, err = rowText(row[1], at, before)
	case date != nil:
		day, _ := time.Parse(time.DateOnly, f.Job.Params[contracts.RunDateParam].Text)
		if day, err = shiftDate(day, date[1]); err == nil {
			text, err = formatDate(day, cmp.Or(date[2], "yyyy-MM-dd"))
		}
	default:
		err = errors.New("expected ${params.NAME}, ${secrets.NAME}, ${row.COLUMN}, ${run_date} or " +
			"${run_date-1d:yyyyMMdd}; write $${ for the text ${")
		if private {
			written = "${…"
		}
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", written, err)
	}
	return text, nil
}

func secretReference(name string, allowed bool) (string, error) {
	switch {
	case !plainName.MatchString(name):
		return "", errors.New("a secret's name takes up to 128 letters, digits, - and _")
	case !allowed:
		return "", errors.New("a secret cannot stand here, where a run's summary would show it; use a parameter. " +
			"Secrets go in the `url`, `query`, `headers`, `body` and `auth` of `http`, " +
			"and in a command's or a program's arguments and `env`")
	default:
		return secret.Reference(name), nil
	}
}

func (f *File) paramText(name string, private bool, before string, place secret.Placer) (string, error) {
	switch param, known := f.Job.Params[name]; {
	case !known:
		names := slices.Sorted(maps.Keys(f.Job.Params))
		return "", fmt.Errorf("unknown parameter %q%s", name, suggest.Hint(name, names))
	case private && !isPlain(param.Text):
		return "", errNotPlain
	case param.IsList():
		return joinItems(param, before, place)
	default:
		return place(before, param.Text)
	}
}
