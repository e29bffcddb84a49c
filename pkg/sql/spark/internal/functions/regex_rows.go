package functions

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javaregex"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

var patterns = udf.NewParser(javaregex.Compile)

// matchErrorClass is Spark's error class for a failure of the named Go function on a valid pattern.
func matchErrorClass(function string) string {
	switch function {
	case "spark_regexp_replace":
		return "INVALID_REGEXP_REPLACE"
	case "spark_regexp_extract", "spark_regexp_extract_all":
		return "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX"
	default:
		return "INVALID_PARAMETER_VALUE"
	}
}

// patternFunction takes a text, a pattern and then the other parameters. It hands run the text's characters.
func patternFunction(
	name string, returns Type, others []Type, run func(r *udf.Row, text []rune, pattern *javaregex.Pattern) error,
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: append(takes(expr.String, expr.String), others...), Returns: returns,
		Run: func(r *udf.Row) error {
			pattern, err := patterns.Arg(r, 1)
			if err != nil {
				return expr.Failure("INVALID_PARAMETER_VALUE.PATTERN", "%s", err)
			}
			text := udf.State[[]rune](r)
			*text = (*text)[:0]
			for _, character := range r.Text(0) {
				*text = append(*text, character)
			}
			if err := run(r, *text, pattern); err != nil {
				return expr.Failure(matchErrorClass(name), "%s", err)
			}
			return nil
		},
	})
}

var (
	matchesByRow = patternFunction("spark_rlike", expr.Boolean, nil,
		func(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
			found, err := pattern.Matches(text)
			r.SetBool(found)
			return err
		})
	matchPositionByRow = patternFunction("spark_regexp_instr", expr.Int, takes(expr.Int),
		func(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
			matches, err := pattern.Find(text, 1)
			r.SetInt(0)
			if len(matches) > 0 {
				r.SetInt(int64(javatext.Length(string(text[:matches[0].Start])) + 1))
			}
			return err
		})
	extractByRow = patternFunction("spark_regexp_extract", expr.String, takes(expr.Int),
		func(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
			groups, err := captured(text, pattern, r.Int(2), 1)
			r.SetText(strings.Join(groups, ""))
			return err
		})
	extractAllByRow = patternFunction("spark_regexp_extract_all", textArray, takes(expr.Int),
		func(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
			groups, err := captured(text, pattern, r.Int(2), -1)
			r.SetTexts(groups)
			return err
		})
	replaceByRow = patternFunction("spark_regexp_replace", expr.String, takes(expr.String, expr.Int), replaceFrom)
	splitByRow   = patternFunction("spark_split", textArray, takes(expr.Int), splitRow)
)

func captured(text []rune, pattern *javaregex.Pattern, group, limit int) ([]string, error) {
	matches, err := pattern.Find(text, limit)
	if len(matches) > 0 && (group < 0 || group > pattern.Groups) {
		return nil, fmt.Errorf("the pattern has no group %d; group 0 is the whole match", group)
	}
	groups := make([]string, len(matches))
	for i, match := range matches {
		groups[i] = match.Group(group)
	}
	return groups, err
}

func replaceFrom(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
	start := 0
	skip := r.Int(3) - 1 // in UTF-16 units
	for ; skip > 0 && start < len(text); start++ {
		skip -= utf16.RuneLen(text[start])
	}
	switch {
	case skip < 0:
		return fmt.Errorf("position %d is inside a character", r.Int(3))
	case skip > 0 || start > 0 && start == len(text):
		r.SetText(r.Text(0))
		return nil
	}
	replaced, err := pattern.Replace(text[start:], r.Text(2))
	r.SetText(string(text[:start]) + replaced)
	return err
}

func splitRow(r *udf.Row, text []rune, pattern *javaregex.Pattern) error {
	limit := r.Int(2)
	if limit <= 0 {
		limit = -1
	}
	if pattern.Literal != "" || r.Text(1) == "" && len(text) > 0 {
		r.SetTexts(strings.SplitN(r.Text(0), pattern.Literal, limit))
		return nil
	}
	parts, err := pattern.Split(text, limit)
	r.SetTexts(parts)
	return err
}
