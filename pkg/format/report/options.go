package report

import (
	"cmp"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/java/javatime"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// KeysSet lists the options that have a value, by their keys in a job file.
func KeysSet(options contracts.ReportOptions) (keys []string) {
	for field, value := range reflect.ValueOf(options).Fields() {
		if !value.IsZero() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}

// dialect is the options of delimited text, parsed.
type dialect struct {
	delimiter, null, lineEnd string
	quote                    string // "" for none
	decimalComma             bool
	escapesFormulas          bool
	bom                      bool
	encodingName             string
	encoding                 encoding.Encoding // nil for UTF-8
	// These are nil unless the job gives a pattern.
	dates, timestamps, localTimestamps *javatime.Formatter
}

var lineEnds = map[string]string{"": "\n", "lf": "\n", "\n": "\n", "crlf": "\r\n", "\r\n": "\r\n"}

func parseDialect(extension string, o contracts.ReportOptions, timezone string) (dialect, error) {
	if extension == ".tsv" {
		o.Delimiter = cmp.Or(o.Delimiter, "tab")
	}
	o.Delimiter = cmp.Or(o.Delimiter, ",")
	asRead := contracts.FileOptions{
		Delimiter: o.Delimiter, Quote: o.Quote, Encoding: o.Encoding, DecimalMark: o.DecimalMark,
	}
	if err := scan.CheckOptions(asRead); err != nil {
		return dialect{}, err
	}
	d := dialect{
		delimiter: scan.Delimiter(o.Delimiter), null: o.NullValue, lineEnd: lineEnds[strings.ToLower(o.LineEnding)],
		decimalComma: o.DecimalMark == "," || o.DecimalMark == "comma", escapesFormulas: isOn(o.EscapeFormulas, true),
	}
	if o.Quote != "none" {
		d.quote = cmp.Or(o.Quote, `"`)
	}
	switch {
	case d.delimiter == "":
		return d, optionErrorf("delimiter", "a file is written with one; for bare lines of one column set `quote: none`")
	case d.lineEnd == "":
		return d, optionErrorf("line_ending", "%q is neither lf nor crlf", o.LineEnding)
	case d.needsQuotes([]byte(d.null)):
		return d, optionErrorf("null_value", "it cannot hold the delimiter, the quote or a line break")
	}
	if err := d.parseEncoding(o); err != nil {
		return d, err
	}
	return d, d.parsePatterns(o, timezone)
}

// narrowEncodings are those that a read takes for windows-1252, which has more characters. A file that is asked for in
// one of them must keep to it. The values are their registered names.
var narrowEncodings = map[string]string{
	"ascii": "US-ASCII", "us-ascii": "US-ASCII", "latin1": "ISO-8859-1", "iso-8859-1": "ISO-8859-1",
}

func (d *dialect) parseEncoding(o contracts.ReportOptions) (err error) {
	d.encodingName = strings.ToLower(cmp.Or(o.Encoding, "utf-8"))
	d.encoding, _ = htmlindex.Get(d.encodingName) // It has been checked.
	usualName, _ := htmlindex.Name(d.encoding)
	if registered := narrowEncodings[d.encodingName]; registered != "" {
		if d.encoding, err = ianaindex.IANA.Encoding(registered); err != nil {
			return err
		}
	}
	if usualName == "utf-8" {
		d.encoding = nil
	}
	d.bom = isOn(o.BOM, strings.HasPrefix(usualName, "utf-16"))
	switch {
	case usualName == "replacement":
		return optionErrorf("encoding", "files are not written in %s; use utf-8", d.encodingName)
	case d.bom && !strings.HasPrefix(usualName, "utf-"):
		return optionErrorf("bom", "only UTF-8 and UTF-16 have a byte order mark; remove it, or `encoding`")
	default:
		return nil
	}
}

func (d *dialect) parsePatterns(o contracts.ReportOptions, timezone string) (err error) {
	if o.DateFormat != "" {
		if d.dates, err = javatime.NewFormatter(o.DateFormat, "UTC"); err != nil {
			return optionErrorf("date_format", "%s", err)
		}
		if !javatime.IsDateOnly(o.DateFormat) {
			return optionErrorf("date_format", "%q has a time of day or a zone; the month is MM, as in dd/MM/yyyy",
				o.DateFormat)
		}
	}
	if o.TimestampFormat == "" {
		return nil
	}
	if d.timestamps, err = javatime.NewFormatter(o.TimestampFormat, timezone); err != nil {
		return optionErrorf("timestamp_format", "%s", err)
	}
	if !javatime.HasZone(o.TimestampFormat) { // Otherwise it would claim a zone for a time that has none.
		d.localTimestamps, err = javatime.NewFormatter(o.TimestampFormat, "UTC")
	}
	return err
}

const maxSheetName = 31

func checkSheetName(name string) error {
	hasOddCharacter := strings.ContainsAny(name, `:\/?*[]`) || strings.ContainsFunc(name, unicode.IsControl)
	if utf16Length([]byte(name)) > maxSheetName || hasOddCharacter || strings.Trim(name, "'") != name {
		return optionErrorf("sheet", `%.60q cannot name a sheet; use up to %d characters, none of : \ / ? * [ ], `+
			"and no ' at either end", name, maxSheetName)
	}
	return nil
}

// utf16Length counts characters as Excel does, for which one beyond U+FFFF is two.
func utf16Length(text []byte) (length int) {
	for _, b := range text {
		if utf8.RuneStart(b) {
			length++
		}
		if b >= 0xF0 {
			length++
		}
	}
	return length
}
