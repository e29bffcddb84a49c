package clickhouse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// jsonSettings keep the server from rewriting strings that look like times, and from quoting numbers.
var jsonSettings = ch.Settings{
	"input_format_try_infer_dates": 0, "input_format_try_infer_datetimes": 0,
	"output_format_json_quote_64bit_integers": 0,
}

func isJSON(t fit.Type) bool {
	name, _ := syntax.Split(withoutNullable(t.Name))
	return name == "JSON"
}

// checkJSON fails if a JSON type in a column would not give back a text of the carrier table as it is meant. The
// server rounds long numbers, and gives the elements of an array one type, without a word.
func (c chunk) checkJSON(ctx context.Context, carrier, sql string, path fit.Path, t fit.Type) error {
	switch {
	case t.Class == fit.Array:
		return c.checkJSON(ctx, carrier, "arrayJoin("+sql+")", path.To(fit.ElementStep), *t.Elem)
	case t.Class == fit.Map:
		return c.checkJSON(ctx, carrier, "arrayJoin(mapValues("+sql+"))", path.To(fit.ValueStep), *t.Elem)
	case t.Class == fit.Struct:
		for i, field := range t.Fields {
			element := fmt.Sprintf("tupleElement(%s, %d)", sql, i+1)
			if err := c.checkJSON(ctx, carrier, element, path.To(field.Name), field.Type); err != nil {
				return err
			}
		}
		return nil
	case !isJSON(t):
		return nil
	}
	const remedy = "correct it or quote the value in the query, or give the column the type String"
	query := fmt.Sprintf("SELECT sent, toJSONString(CAST(if(isValidJSON(sent), sent, '{}') AS %s)) "+
		"FROM (SELECT ifNull(%s, '{}') AS sent FROM %s)", withoutNullable(t.Name), sql, c.qualified(carrier))
	err := c.eachRow(withSettings(ctx, jsonSettings), query, func(rows driver.Rows) error {
		var sent, stored string
		if err := rows.Scan(&sent, &stored); err != nil {
			return err
		}
		if reason := jsonMisfit(sent, stored, t.Name); reason != "" {
			return &fit.Misfit{Path: path, Value: sent, Target: t.Name, Reason: reason, Remedy: remedy}
		}
		return nil
	})
	if errors.As(err, new(serverError)) {
		return fmt.Errorf("column %q: a value does not fit %s; %s: %w", path, t.Name, remedy, err)
	}
	return err
}

// jsonMisfit says why the stored text does not mean what the sent one does, or is "".
func jsonMisfit(sent, stored, typeName string) string {
	if !json.Valid([]byte(sent)) {
		return "takes only valid JSON"
	}
	leaves := map[string]string{}
	eachLeaf("", decodeJSON(stored), func(path, value string) { leaves[path] = value })
	reason := ""
	eachLeaf("", decodeJSON(sent), func(path, value string) {
		kept, found := leaves[path]
		switch {
		case kept == value:
		case !found && (value == "null" || strings.Contains(typeName, "SKIP ")): // a missing path reads as NULL
		case strings.Contains(typeName, "DateTime") && plainTime(kept) == plainTime(value):
		case reason == "":
			reason = fmt.Sprintf("would not give %.40s back unchanged", strings.TrimPrefix(path, "."))
		}
	})
	return reason
}

func decodeJSON(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // text that is no JSON has no leaves, and so matches nothing
	return value
}

// eachLeaf visits the scalars and the arrays' lengths. To ClickHouse, {"a.b": 1} and {"a": {"b": 1}} are the same.
func eachLeaf(path string, value any, visit func(path, value string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			eachLeaf(path+"."+key, member, visit)
		}
	case []any:
		visit(path, fmt.Sprintf("[%d]", len(value)))
		for i, element := range value {
			eachLeaf(fmt.Sprintf("%s[%d]", path, i), element, visit)
		}
	case json.Number:
		if exact, valid := new(big.Rat).SetString(value.String()); valid {
			visit(path, exact.RatString())
		} else {
			visit(path, value.String())
		}
	case string:
		visit(path, `"`+value)
	case nil:
		visit(path, "null")
	default:
		visit(path, fmt.Sprint(value))
	}
}

// plainTime evens out the spellings of a time, for a path that the column's type declares as one.
func plainTime(text string) string {
	text = strings.Replace(text, "T", " ", 1)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
