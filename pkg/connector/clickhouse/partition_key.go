package clickhouse

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// A job's `partition_by` is never sent as it is. A new table's key is put together from columns, numbers, strings,
// arithmetic and the functions below, none of which can reach beyond its arguments.

var grainFunctions = map[partitionby.Grain]string{
	partitionby.Year: "toYear", partitionby.Quarter: "toRelativeQuarterNum", partitionby.Month: "toYYYYMM",
	partitionby.Week: "toMonday", partitionby.Day: "toYYYYMMDD", partitionby.Hour: "toStartOfHour",
}

var (
	keyFunction = regexp.MustCompile(`^(to[A-Z]\w*|intDiv|abs|floor|round|cityHash64|sipHash64|xxHash(32|64)|` +
		`murmurHash3_(32|64)|intHash(32|64)|substring|left|right|lower|upper|length|ifNull|coalesce|assumeNotNull)$`)
	keyConstant = regexp.MustCompile(`^(\d+(\.\d+)?|'[^'\\\x00]*'|[-+*/%])$`)
	keyName     = regexp.MustCompile("^([\\pL_]|`.)")
)

// newPartitionKey is that of a missing target.
func (s *destination) newPartitionKey() (string, error) {
	var terms []string
	for _, term := range partitionby.Parse(s.load.Write.PartitionBy, s.load.Schema) {
		sql, err := s.partitionTerm(term)
		if err != nil {
			return "", fmt.Errorf("partition_by: %.200s: %w", term.Text, err)
		}
		terms = append(terms, sql)
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	return "(" + strings.Join(terms, ", ") + ")", nil
}

func (s *destination) partitionTerm(term partitionby.Term) (string, error) {
	if term.Column == "" {
		return s.partitionExpression(term.Tokens())
	}
	column, err := s.keyColumn(term.Column)
	if err != nil || term.IsColumn() {
		return ident(column.Name), err
	}
	function := grainFunctions[term.Grain]
	if term.IsClickHouses() {
		function = term.Function
	}
	// A new table shows instants in UTC, and a job means the months and days of its own zone.
	if term.Zone == "" && column.Type.Kind == contracts.Timestamp && isNonUTC(s.load.Timezone) {
		term.Zone = s.load.Timezone
	}
	if term.Zone == "" {
		return function + "(" + ident(column.Name) + ")", nil
	}
	return function + "(" + ident(column.Name) + ", " + literal(term.Zone) + ")", nil
}

func (s *destination) keyColumn(name string) (contracts.Column, error) {
	at := s.load.Schema.Index(name)
	if at < 0 {
		return contracts.Column{}, fmt.Errorf("the rows have no column %q%s",
			name, suggest.Hint(name, s.load.Schema.Names()))
	}
	return s.load.Schema[at], nil
}

func (s *destination) partitionExpression(tokens []string) (string, error) {
	const remedy = "use functions such as toYYYYMM, intDiv and cityHash64, or create the table yourself"
	depth := 0
	words := make([]string, len(tokens))
	for i, word := range tokens {
		words[i] = word
		switch isCalled := i+1 < len(tokens) && tokens[i+1] == "("; {
		case word == "(":
			depth++
		case word == ")" && depth > 0:
			depth--
		case word == "," && depth > 0, keyConstant.MatchString(word), isCalled && keyFunction.MatchString(word):
		case isCalled || !keyName.MatchString(word):
			return "", fmt.Errorf("%.80q cannot stand in the key of a new table; %s", word, remedy)
		default:
			column, err := s.keyColumn(partitionby.Unquote(word))
			if err != nil {
				return "", err
			}
			words[i] = ident(column.Name)
		}
	}
	if depth > 0 {
		return "", fmt.Errorf("a parenthesis is not closed; %s", remedy)
	}
	return strings.Join(words, " "), nil
}
