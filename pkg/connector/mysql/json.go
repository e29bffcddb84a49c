package mysql

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// jsonMisfit says why MySQL's JSON type would not keep what a text means, or is "". Without a warning, the server
// drops all but the last value of a repeated key, and rounds each number that is no 64-bit integer to a double.
func jsonMisfit(text []byte) string {
	if !json.Valid(text) {
		return "takes only valid JSON"
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return valueMisfit(decoder)
}

// valueMisfit reads the next value of valid JSON.
func valueMisfit(decoder *json.Decoder) string {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case json.Number:
		if !keepsNumber(string(token)) {
			return fmt.Sprintf("would round the number %.40s", token)
		}
	case json.Delim:
		keys := map[json.Token]bool{}
		for decoder.More() {
			if token == '{' {
				key, _ := decoder.Token()
				if keys[key] {
					return fmt.Sprintf("keeps only one value of the key %.40q", key)
				}
				keys[key] = true
			}
			if reason := valueMisfit(decoder); reason != "" {
				return reason
			}
		}
		_, _ = decoder.Token() // the closing bracket
	}
	return ""
}

func keepsNumber(number string) bool {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return true
	}
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return true
	}
	double, err := strconv.ParseFloat(number, 64)
	return err == nil && significant(number) == significant(strconv.FormatFloat(double, 'e', -1, 64))
}

// significant returns a number's digits without the zeros around them.
func significant(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
