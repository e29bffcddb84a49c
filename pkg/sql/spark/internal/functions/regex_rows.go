package functions

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"unicode/utf16"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javaregex"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

// cached remembers what compile made of the latest texts, since a pattern seldom changes from row to row.
func cached[T any](compile func(string) (T, error)) func(string) (T, error) {
	cache, _ := lru.New[string, T](128) // fails only for a size under 1
	return func(text string) (T, error) {
		if compiled, found := cache.Peek(text); found {
			return compiled, nil
		}
		compiled, err := compile(text)
		if err == nil {
			cache.Add(text, compiled)
		}
		return compiled, err
	}
}

var cachedPattern = cached(javaregex.Compile)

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

// patternFunction takes a text, a pattern and then the other parameters.
func patternFunction[T any](
	name string, returns Type, others []Type,
	run func(text string, pattern *javaregex.Pattern, args []driver.Value) (T, error),
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: append(takes(expr.String, expr.String), others...), Returns: returns,
		Run: func(args []driver.Value) (any, error) {
			pattern, err := cachedPattern(args[1].(string))
			if err != nil {
				return nil, expr.Failure("INVALID_PARAMETER_VALUE.PATTERN", "%s", err)
			}
			result, err := run(args[0].(string), pattern, args)
			if err != nil {
				return nil, expr.Failure(matchErrorClass(name), "%s", err)
			}
			return result, nil
		},
	})
}

var (
	matchesByRow = patternFunction("spark_rlike", expr.Boolean, nil,
		func(text string, pattern *javaregex.Pattern, _ []driver.Value) (bool, error) {
			matches, err := pattern.Find([]rune(text), 1)
			return len(matches) > 0, err
		})
	matchPositionByRow = patternFunction("spark_regexp_instr", expr.Int, takes(expr.Int),
		func(text string, pattern *javaregex.Pattern, _ []driver.Value) (int32, error) {
			runes := []rune(text)
			matches, err := pattern.Find(runes, 1)
			if len(matches) == 0 {
				return 0, err
			}
			return int32(javatext.Length(string(runes[:matches[0].Start])) + 1), nil
		})
	extractByRow = patternFunction("spark_regexp_extract", expr.String, takes(expr.Int),
		func(text string, pattern *javaregex.Pattern, args []driver.Value) (string, error) {
			groups, err := captured(text, pattern, int(args[2].(int32)), 1)
			return strings.Join(groups, ""), err
		})
	extractAllByRow = patternFunction("spark_regexp_extract_all", textArray, takes(expr.Int),
		func(text string, pattern *javaregex.Pattern, args []driver.Value) ([]string, error) {
			return captured(text, pattern, int(args[2].(int32)), -1)
		})
	replaceByRow = patternFunction("spark_regexp_replace", expr.String, takes(expr.String, expr.Int), replaceFrom)
	splitByRow   = patternFunction("spark_split", textArray, takes(expr.Int), splitRow)
)

func captured(text string, pattern *javaregex.Pattern, group, limit int) ([]string, error) {
	matches, err := pattern.Find([]rune(text), limit)
	if len(matches) > 0 && (group < 0 || group > pattern.Groups) {
		return nil, fmt.Errorf("the pattern has no group %d; group 0 is the whole match", group)
	}
	groups := make([]string, len(matches))
	for i, match := range matches {
		groups[i] = match.Group(group)
	}
	return groups, err
}

func replaceFrom(text string, pattern *javaregex.Pattern, args []driver.Value) (string, error) {
	runes := []rune(text)
	start := 0
	skip := int(args[3].(int32)) - 1 // in UTF-16 units
	for ; skip > 0 && start < len(runes); start++ {
		skip -= utf16.RuneLen(runes[start])
	}
	switch {
	case skip < 0:
		return "", fmt.Errorf("position %d is inside a character", args[3])
	case skip > 0 || start > 0 && start == len(runes):
		return text, nil
	}
	replaced, err := pattern.Replace(runes[start:], args[2].(string))
	return string(runes[:start]) + replaced, err
}

func splitRow(text string, pattern *javaregex.Pattern, args []driver.Value) ([]string, error) {
	limit := int(args[2].(int32))
	if limit <= 0 {
		limit = -1
	}
	if args[1].(string) == "" && text != "" {
		return strings.SplitN(text, "", limit), nil
	}
	return pattern.Split(text, limit)
}
