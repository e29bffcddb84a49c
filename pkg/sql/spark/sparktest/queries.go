package sparktest

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	taggedLine = regexp.MustCompile(`^(?:\[([^\]]*)\])?\s*(.*)$`)
	paramTag   = regexp.MustCompile(`^:(\w+):([^=]+)=(.*)$`)
)

// ReadQueries reads a file with one query a line, and names each case by its line number. Tags in
// brackets go before a query, or on a line of their own to hold until the next blank line:
//
//	legacy          ANSI mode is off
//	both            the query is asked in both modes
//	tz=Asia/Tokyo   the session's time zone
//	:n:int=5        a parameter, its type and its text
//	ordered         the rows' order counts
//	refused         Spark answers, and we are known to refuse
func ReadQueries(path string) ([]Case, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var cases []Case
	var blockTags []string
	for i, line := range strings.Split(string(text), "\n") {
		if strings.HasPrefix(line, "--") {
			continue
		}
		parts := taggedLine.FindStringSubmatch(line)
		tags, sql := strings.Fields(parts[1]), strings.TrimSpace(parts[2])
		if sql == "" {
			blockTags = tags
			continue
		}
		found, err := casesOf(fmt.Sprint(i+1), sql, slices.Concat(blockTags, tags))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

func casesOf(id, sql string, tags []string) ([]Case, error) {
	c := Case{ID: id, Question: Question{SQL: sql, Params: map[string]Param{}}}
	for _, tag := range tags {
		param := paramTag.FindStringSubmatch(tag)
		switch {
		case tag == "legacy":
			c.ANSI = new(false)
		case tag == "both":
		case tag == "ordered":
			c.Ordered = true
		case tag == "refused":
			c.Refused = true
		case strings.HasPrefix(tag, "tz="):
			c.Timezone = strings.TrimPrefix(tag, "tz=")
		case param != nil:
			c.Params[param[1]] = Param{Type: param[2], Text: param[3]}
		default:
			return nil, fmt.Errorf("unknown tag %q", tag)
		}
	}
	if !slices.Contains(tags, "both") || !c.IsANSI() {
		return []Case{c}, nil
	}
	legacy := c
	legacy.ANSI = new(false)
	return []Case{c, legacy}, nil
}

func paramTags(params map[string]Param) []string {
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		tags = append(tags, fmt.Sprintf(":%s:%s=%s", name, params[name].Type, params[name].Text))
	}
	return tags
}
