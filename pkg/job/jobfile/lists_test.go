package jobfile_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func parseList(fallback string, given ...string) (contracts.Param, error) {
	var arguments jobfile.Arguments
	if len(given) > 0 {
		arguments.Params = map[string]string{"l": given[0]}
	}
	file, err := jobfile.Parse("job.yaml", "name: j\nparams: {l: "+fallback+"}\nsteps: [{name: a, sql: SELECT 1}]", arguments)
	if err != nil {
		return contracts.Param{}, err
	}
	return file.Job.Params["l"], nil
}

func TestTheTypesAndValuesOfLists(t *testing.T) {
	for _, c := range [][]string{ // What is wanted, the default, and any override.
		{`array<string> ["north", "south"]`, "[north, south]"},
		{`array<int> [1, -2]`, "[1, -2]"},
		{`array<bigint> [1, 3000000000]`, "[1, 3000000000]"},
		{`array<decimal(12,2)> [1, 2.50]`, "[1, 2.50]"},
		{`array<boolean> [true]`, "[true]"},
		{`array<string> ["10001", "00731", "1.10"]`, "[10001, 00731, 1.10]"},
		{`array<string> ["1", "true"]`, "[1, true]"},
		{`array<void> []`, "[]"},
		{`array<string> ["1", "b c"]`, "[a]", "1, b c"},
		{`array<string> ["a", "b"]`, "[a]", "[a, b]"},
		{`array<string> ["1.10", "a,b"]`, "[a]", `[1.10, "a,b"]`},
		{`array<int> [7]`, "[1.5]", "7"},
		{`array<int> []`, "[1]", ""},
		{`array<int> []`, "[1]", "[]"},
		{`array<int> [1, 2]`, "[]", "1,2"},
		{`array<string> ["1"]`, "[]", `["1"]`},
		{`string [a]`, "x", "[a]"},
		{`"x" is not of the same kind as the default [1]`, "[1]", "2,x"},
		{"no type of number holds all", "[1]", strings.Repeat("9", 30) + ",0." + strings.Repeat("1", 20)},
		{"write a list as a,b", "[a]", "a,,b"},
		{"write a list as a,b", "[a]", "['a', 'b']"},
		{"no null, list or object", "[a]", "[null]"},
		{"no other list", "[[a]]"},
		{"has no value", "[a, ~]"},
		{"at most 10000 values", "[a]", strings.Repeat("a,", 10_000) + "a"},
	} {
		list, err := parseList(c[1], c[2:]...)
		got := list.Type.String() + " " + list.Text
		if err != nil && !strings.Contains(err.Error(), c[0]) || err == nil && got != c[0] {
			t.Errorf("%.80q gives %s, %v", c, got, err)
		}
	}
}

// A retry and the console give a run the text that an earlier one shows.
func TestAListIsGivenAgainByItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringMatching(`[1,"'\[\]\\ ]*`)), 1, 5).Draw(t, "values")
		given, _ := json.Marshal(values)
		first, _ := parseList("[]", string(given))
		again, err := parseList("[]", first.Text)
		holds := slices.EqualFunc(again.Items(), values, func(item contracts.Param, value string) bool { return item.Text == value })
		if err != nil || !holds {
			t.Fatalf("got %s, %v", again.Text, err)
		}
	})
}

func TestOffsetsOfTheRunDate(t *testing.T) {
	for _, c := range [][3]string{
		{"2024-03-31", "-1M", "2024-02-29"},
		{"2023-03-31", "-1m", "2023-02-28"},
		{"2024-02-29", "+1month", "2024-03-29"},
		{"2024-02-29", "-1y", "2023-02-28"},
		{"2024-01-15", "-13M:yyyyMM", "202212"},
		{"2024-03-31", "-1M+1d", "2024-03-01"},
		{"2024-03-31", "+1d-1M", "2024-03-01"},
		{"2024-03-31", "-1M-1M", "2024-01-29"},
		{"2024-03-31", "-2w:yyyy-MM-01", "2024-03-01"},
		{"2024-03-31", "-1h", `"h" is no unit of an offset`},
		{"2024-03-31", "-2024y", "out of the years 1 to 9999"},
	} {
		file, err := jobfile.Parse("job.yaml", "name: j\nsteps: [{name: a, read: {file: '${run_date"+c[1]+"}'}}]", jobfile.Arguments{RunDate: c[0]})
		if err != nil && !strings.Contains(err.Error(), c[2]) || err == nil && file.Job.Steps[0].Read.File != c[2] {
			t.Errorf("%q gives %v, %v", c, file, err)
		}
	}
}
