package increment

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

const (
	// maxRanges is about how many ranges the loaded rows are cut into.
	maxRanges = 16384
	// maxChosen keeps the statement that names the ranges within the servers' limits.
	maxChosen = 8192
)

// noRows stands for the source's rows in a session that does not need them.
var noRows = contracts.Manifest{Schema: ledgerSchema}

// tally is the source's count and sum of fingerprints for each range of that width.
type tally struct {
	counts contracts.Manifest
	width  float64
}

func (t tally) rows() contracts.Manifest {
	return contracts.Manifest{Schema: connector.TallySchema, Chunks: t.counts.Chunks}
}

// against selects each range's number, how many rows the source held in it, and whether it differs from some lines.
func (t tally) against(lines string) string {
	return fmt.Sprintf(`SELECT number, coalesce(theirs.held, 0) AS held,
			coalesce(theirs.held, 0) <> coalesce(ours.held, 0) OR coalesce(theirs.total, 0) <> coalesce(ours.total, 0) AS differs
		FROM (SELECT coalesce(#1, %s) AS number, sum(#2) AS held, sum(#3::HUGEINT) AS total FROM tally GROUP BY 1) theirs
		FULL JOIN (SELECT %s AS number, sum(times) AS held, sum(fingerprint::HUGEINT * times) AS total
			FROM %s GROUP BY ALL) ours USING (number)`, nowhere, rangeOf(t.width), lines)
}

// Extract reads a described source, as connector.Source does.
type Extract func(context.Context, connector.Request, contracts.Manifest, connector.Need) (contracts.Manifest, error)

// Fetch reads those rows of a described source that may be new, for NewRows to pick from.
func (r *Read) Fetch(
	ctx context.Context, described contracts.Manifest, need connector.Need, extract Extract,
) (contracts.Manifest, error) {
	request := r.request
	r.skipsFiles = described.Deferred.Format.Versioned()
	if !r.fromDatabase || r.bounded() {
		request.Since = r.since(described.Schema)
		return extract(ctx, request, described, need)
	}
	current := r.identityOf(neededColumns(described.Schema, need), described.Deferred.Key)
	request.Fingerprint = current.columns.Names()
	if r.wanted.LookBack != "" { // The job accepts that a row below the window may change unseen, unless its key does.
		request.Fingerprint = r.keyAndCursor(current.columns)
	}
	r.region = everywhere
	r.nothingToFetch = false
	if r.earlier.Complete && !r.readsAll {
		ask := func(ranges connector.Ranges) (contracts.Manifest, error) {
			asking := request
			asking.Ranges = &ranges
			asking.Progress = func(float64) {}
			counts := contracts.Manifest{Schema: connector.TallySchema, Deferred: described.Deferred}
			return extract(ctx, asking, counts, connector.Need{Columns: connector.TallySchema.Names()})
		}
		var err error
		if request.Ranges, err = r.changedRanges(ctx, current, ask); err != nil {
			return contracts.Manifest{}, err
		}
		request.Since = lowestOf(request.Ranges)
	}
	r.fingerprinted = true
	described.Schema = append(slices.Clone(described.Schema), connector.FingerprintColumn)
	need.Columns = append(slices.Clone(need.Columns), connector.FingerprintColumn.Name)
	if r.nothingToFetch {
		return contracts.Manifest{Schema: neededColumns(described.Schema, need)}, nil
	}
	return extract(ctx, request, described, need)
}

func neededColumns(described contracts.Schema, need connector.Need) contracts.Schema {
	return slices.DeleteFunc(slices.Clone(described), func(column contracts.Column) bool {
		return !slices.Contains(need.Columns, column.Name)
	})
}

// changedRanges has the source tally its rows, and returns the ranges in which it has rows that may not have been
// loaded. It returns nil if reading all rows is as good.
//
// The tally and the rows need not be of one moment. The ledger notes the fingerprints of the rows that were read,
// so a change that falls between the two shows in the next tally.
func (r *Read) changedRanges(
	ctx context.Context, current identity, ask func(connector.Ranges) (contracts.Manifest, error),
) (*connector.Ranges, error) {
	present := "(FROM " + allLines(r.generations(current)) + " WHERE fingerprint IS NOT NULL)"
	ranges := connector.Ranges{Column: current.placing(r.wanted.Cursor), Tally: true}
	if found, err := r.cutIntoRanges(ctx, present, &ranges); err != nil || !found {
		return nil, err
	}
	counts, err := ask(ranges)
	if err != nil {
		return nil, err
	}
	r.tallied = tally{counts: counts, width: ranges.Width}
	s, err := r.openSession(ctx, noRows)
	if err != nil {
		return nil, err
	}
	defer s.workspace.Close()
	s.keep(ctx, "tallied", []string{"number", "held", "differs"}, r.tallied.against(present))
	s.keep(ctx, "compared", []string{"number", "held", "differs"}, "FROM tallied WHERE number <= "+double(ranges.Top))
	var filled, emptied, mostly string
	s.texts(ctx, `SELECT string_agg(number::VARCHAR, ' ' ORDER BY number) FILTER (differs AND held > 0),
		string_agg(number::VARCHAR, ' ') FILTER (differs AND held = 0),
		(2 * sum(held) FILTER (differs) > sum(held) + 1000)::VARCHAR FROM compared`, &filled, &emptied, &mostly)
	if s.err != nil || mostly == "true" {
		return nil, s.err
	}
	ranges.Tally = false
	ranges.Chosen = parseDoubles(filled)
	if len(ranges.Chosen) > 0 && math.IsInf(ranges.Chosen[0], -1) {
		ranges.Null = true
		ranges.Chosen = ranges.Chosen[1:]
	}
	if len(ranges.Chosen) > maxChosen {
		ranges.Chosen = ranges.Chosen[:maxChosen]
		ranges.Top = ranges.Chosen[maxChosen-1]
	}
	if r.wanted.LookBack != "" && r.hasBounds() {
		var below string
		s.texts(ctx, fmt.Sprintf("SELECT (%s - 1)::VARCHAR FROM (SELECT %s AS place)",
			rangeOf(ranges.Width), r.placeOf(r.from.Low, r.from.Type())), &below)
		ranges.Top = slices.Min(append(parseDoubles(below), ranges.Top))
	}
	changed := strings.Fields(filled + " " + emptied)
	r.undisturbed = len(changed) == 0
	r.nothingToFetch = s.count(ctx, "FROM tallied WHERE held > 0 AND (differs OR number > "+double(ranges.Top)+")") == 0
	r.region = fmt.Sprintf("(%s > %s OR %[1]s IN (SELECT unnest(string_split('%[3]s', ' '))::DOUBLE))",
		rangeOf(ranges.Width), double(ranges.Top), strings.Join(append(changed, "inf"), " "))
	return &ranges, s.err
}

// cutIntoRanges sets the width and the top of ranges that suit the lines. It finds none if no line has a cursor.
func (r *Read) cutIntoRanges(ctx context.Context, lines string, ranges *connector.Ranges) (found bool, err error) {
	s, err := r.openSession(ctx, noRows)
	if err != nil {
		return false, err
	}
	defer s.workspace.Close()
	// Dividing by a power of two is exact, so every database puts a row in the same range.
	for ranges.Width = 1; ; {
		var answer string
		s.texts(ctx, fmt.Sprintf("SELECT approx_count_distinct(%s) || ' ' || max(%[1]s) FROM %s WHERE isfinite(place)",
			rangeOf(ranges.Width), lines), &answer)
		numbers := parseDoubles(answer)
		if s.err != nil || len(numbers) < 2 {
			return false, s.err
		}
		ranges.Top = numbers[1]
		if numbers[0] <= maxRanges {
			return true, nil
		}
		ranges.Width *= math.Exp2(math.Ceil(math.Log2(numbers[0] / maxRanges)))
	}
}

func rangeOf(width float64) string { return "floor(place / " + double(width) + ")" }

func double(number float64) string {
	return "'" + strconv.FormatFloat(number, 'g', -1, 64) + "'::DOUBLE"
}

// parseDoubles reads the numbers that DuckDB wrote with spaces between them.
func parseDoubles(text string) (numbers []float64) {
	for field := range strings.FieldsSeq(text) {
		number, _ := strconv.ParseFloat(field, 64)
		numbers = append(numbers, number)
	}
	return numbers
}

// lowestOf is a bound below all the chosen rows, by which a database can use its index. It is nil where some
// database might not compare with that value exactly.
func lowestOf(ranges *connector.Ranges) *connector.Since {
	if ranges == nil || ranges.Null {
		return nil
	}
	lowest := slices.Min(append(slices.Clone(ranges.Chosen), ranges.Top)) * ranges.Width
	cursor := ranges.Column
	if families[cursor.Type.Kind] == numbers {
		if lowest < 1 || lowest >= 1<<53 {
			return nil
		}
		text := strconv.FormatFloat(lowest-1, 'f', 0, 64)
		return &connector.Since{Column: cursor.Name, Value: contracts.Param{Type: contracts.Of(contracts.BigInt), Text: text}}
	}
	const year = 365 * 24 * 60 * 60
	if lowest < year || lowest > 130*year {
		return nil
	}
	// The day is for a server that reads a time without a zone in a zone of its own.
	moment := time.Unix(int64(lowest), 0).UTC().AddDate(0, 0, -1)
	text := moment.Format(time.DateTime)
	if cursor.Type.Kind == contracts.Date {
		text = moment.Format(time.DateOnly)
	}
	return &connector.Since{Column: cursor.Name, Value: contracts.Param{Type: cursor.Type, Text: text}}
}
