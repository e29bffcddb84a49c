package jobfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

var (
	identifier  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(?:\.([0-9]+))?$`)
	datePart    = regexp.MustCompile(`'[^']*'|y+|M+|d+|[A-Za-z]`)
	dateLayouts = map[string]string{
		"yyyy": "2006", "yy": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "dd": "02", "d": "2",
	}
)

// TypedParam gives unquoted text the type that it would have as a SQL literal. All but plain numbers,
// true and false is a string, so 00731 keeps its zeros.
func TypedParam(text string) contracts.Param {
	return contracts.Param{Type: literalType(text), Text: text}
}

func literalType(text string) contracts.Type {
	if text == "true" || text == "false" {
		return contracts.Of(contracts.Boolean)
	}
	number := plainNumber.FindStringSubmatch(text)
	if number == nil {
		return contracts.Of(contracts.String)
	}
	if _, err := strconv.ParseInt(text, 10, 32); err == nil {
		return contracts.Of(contracts.Int)
	}
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return contracts.Of(contracts.BigInt)
	}
	whole := number[1]
	fraction := number[2]
	if len(whole)+len(fraction) > contracts.MaxPrecision {
		return contracts.Of(contracts.String)
	}
	return contracts.DecimalOf(len(strings.TrimPrefix(whole, "0"))+len(fraction), len(fraction))
}

// RunDate is the :run_date parameter: the date given, or else that of now.
func RunDate(given string, now time.Time) (contracts.Param, error) {
	date := cmp.Or(given, now.Format(time.DateOnly))
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		err = fmt.Errorf("the run date %q is not a date; write it as in 2024-01-31", given)
		return contracts.Param{}, ArgumentError{err}
	}
	return contracts.Param{Type: contracts.Of(contracts.Date), Text: date}, nil
}

// bind sets the parameters and fills them into the steps' strings.
func (f *File) bind(arguments Arguments, now time.Time) (err error) {
	runDate, err := RunDate(arguments.RunDate, now)
	if err != nil {
		return err
	}
	if IsScript(f.Name) {
		return f.bindScript(arguments, runDate)
	}
	params := map[string]contracts.Param{}
	maps.Copy(params, f.Job.Params)
	names := slices.Sorted(maps.Keys(params))
	for _, name := range names {
		if !identifier.MatchString(name) || name == contracts.RunDateParam {
			return f.errorIn(path("params").key(name),
				"%q cannot name a parameter; use letters, digits and _, and set run_date with --run-date", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments.Params)) {
		fallback, known := params[name]
		if !known {
			hint := suggest.Hint(name, names)
			return ArgumentError{fmt.Errorf("the job has no parameter %q under `params`%s", name, hint)}
		}
		if params[name], err = override(fallback, arguments.Params[name]); err != nil {
			return ArgumentError{fmt.Errorf("parameter %q: %w", name, err)}
		}
	}
	params[contracts.RunDateParam] = runDate
	f.Job.Params = params
	return f.fillSteps()
}

// override gives a parameter a new value, which must be of its default's sort: text, a number, a boolean or a list.
func override(fallback contracts.Param, text string) (contracts.Param, error) {
	if fallback.IsList() {
		return overrideList(fallback, text)
	}
	if fallback.Type.Kind == contracts.String {
		return contracts.Param{Type: fallback.Type, Text: text}, nil
	}
	param := TypedParam(text)
	if sortOf(param.Type) != sortOf(fallback.Type) {
		return param, fmt.Errorf("%q is not of the same kind as the default %s; quote the default to allow any text",
			text, fallback.Text)
	}
	return param, nil
}

func formatDate(day time.Time, pattern string) (text string, err error) {
	text = datePart.ReplaceAllStringFunc(pattern, func(part string) string {
		layout, known := dateLayouts[part]
		if !known && part[0] != '\'' {
			err = fmt.Errorf("%q is no part of a date; use yyyy, MM and dd, and put other letters in single quotes",
				part)
		}
		return cmp.Or(day.Format(layout), strings.Trim(part, "'"))
	})
	return text, err
}
