package scan_test

import (
	"strings"
	"testing"
)

// column is an example of one column, v, beside another that makes it a table. Values are separated by bars.
func column(values, dataType, want string) example {
	e := example{text: "k\tv\n", want: "k string, v " + dataType}
	for value := range strings.SplitSeq(values, "|") {
		e.text += "x\t" + value + "\n"
	}
	for value := range strings.SplitSeq(want, "|") {
		e.want += "\nx|" + value
	}
	e.options.Header = new(true)
	return e
}

func text(values, note string) example {
	e := column(values, "string", values)
	e.note = note
	return e
}

func (e example) with(o options) example {
	e.options, e.options.Header = o, new(true)
	return e
}

func (e example) in(zone string) example {
	e.zone = zone
	return e
}

func TestNumbers(t *testing.T) {
	runExamples(t, "tsv", map[string]example{
		"bigint's range":            column("9223372036854775807|-9223372036854775808|0", "bigint", "9223372036854775807|-9223372036854775808|0"),
		"past bigint":               column("9223372036854775808|1", "decimal(38,0)", "9223372036854775808|1"),
		"past 38 digits":            text(strings.Repeat("9", 39)+"|1", "no type of number"),
		"fractions":                 column("1|-.5|0.125", "decimal(18,3)", "1.000|-0.500|0.125"),
		"wide fractions":            column("0.30000000000000004|1234.5", "decimal(38,17)", "0.30000000000000004|1234.50000000000000000"),
		"long id and half":          column("9007199254740993123|0.5", "decimal(38,1)", "9007199254740993123.0|0.5"),
		"exponents":                 column("1.5e3|2E-2|7", "decimal(18,2)", "1500.00|0.02|7.00"),
		"far exponents":             column("6.02e23|1.6e-19", "double", "6.02e+23|1.6e-19"),
		"past a double":             text("1.5e400|1", "no type of number"),
		"seats":                     text("12E3|4E5", ""),
		"not finite":                column("1.5|NaN|-inf", "double", "1.5|nan|-inf"),
		"a name":                    text("Nan|NaN", ""),
		"id beside NaN":             text("9007199254740993|NaN", "no type of number"),
		"codes":                     text("12|007", ""),
		"negative code":             text("-01|2", ""),
		"plus":                      column("+1.5|2", "decimal(18,1)", "1.5|2.0"),
		"plus and three places":     column("+1.234|2.500", "decimal(18,3)", "1.234|2.500"),
		"exponent and three places": column("1.234e2|2.500E-1", "decimal(18,2)", "123.40|0.25"),
		"hex":                       text("0x1F|0b1|1_000", ""),
		"money":                     text("$1.50|$2.00", "a unit or a sign"),
		"thousands":                 column("1,234|1,234,567.5", "decimal(18,1)", "1234.0|1234567.5"),
		"lakhs":                     column("12,34,567|1,000", "bigint", "1234567|1000"),
		"continental":               column("1.234|2,5|1.234.567,25", "decimal(18,2)", "1234.00|2.50|1234567.25"),
		"spaced":                    column("1 234,5|2\u00a0000", "decimal(18,1)", "1234.5|2000.0"),
		"three places":              column("1.234|2.500", "decimal(18,3)", "1.234|2.500"),
		"zero settles":              column("1,234|0,500", "decimal(18,3)", "1.234|0.500"),
		"unsettled":                 text("1,234|12,500", `line 2 of a.tsv holds "1,234", and no value shows`),
		"settled by option":         column("1,234|12,500", "bigint", "1234|12500").with(options{DecimalMark: "."}),
		"point as option":           column("1.234|12", "bigint", "1234|12").with(options{DecimalMark: ","}),
		"both marks":                text("1.5|2,5", "`decimal_mark`"),
		"addresses":                 text("192.168.100.200|172.116.254.101", ""),
		"phones":                    text("555 123 456|555 123 457", ""),
		"a stray word":              text("1|2|n/a|3", `line 4 of a.tsv holds "n/a"`),
		"many such words":           text("1"+strings.Repeat("|NA", 20), "`null_value`"),
		"a word for NULL":           column("1|NA", "bigint", "1|∅").with(options{NullValue: "NA"}),
		"empty text beside NULL":    {text: "a,n\nx,1\nNA,2\n,3\n\"\",\"\"\n", options: options{NullValue: "NA"}, want: "a string, n bigint\nx|1\n∅|2\n∅|3\n|∅"},
		"booleans":                  column("TRUE|false|", "boolean", "true|false|∅"),
		"yes and no":                text("yes|no|T|F", ""),
		"nothing":                   column("|", "string", "∅|∅"),
		"inference off":             text("1|2", "").with(options{InferSchema: new(false)}),
		"beside commas":             {text: "a;b\n1,5;1.234\n", want: "a decimal(18,1), b string\n1.5|1.234", note: "`decimal_mark`"},
		"beside points":             {text: "a;b\n1.5;1.234\n", want: "a decimal(18,1), b decimal(18,3)\n1.5|1.234"},
	})
}

func TestDatesAndTimes(t *testing.T) {
	runExamples(t, "tsv", map[string]example{
		"day first":    column("1/2/2024|31/01/2024", "date", "2024-02-01|2024-01-31"),
		"month first":  column("01-02-2024|01-31-2024", "date", "2024-01-02|2024-01-31"),
		"dots":         column("01.02.2024|31.01.2024", "date", "2024-02-01|2024-01-31"),
		"both orders":  text("13/01/2024|01/13/2024", "`date_format`"),
		"unsettled":    text("01/02/2024", "`date_format`"),
		"by option":    column("01/02/2024", "date", "2024-01-02").with(options{DateFormat: "MM/dd/yyyy"}),
		"digits only":  column("20240131", "date", "2024-01-31").with(options{DateFormat: "yyyyMMdd"}),
		"short year":   column("31/01/99", "date", "2099-01-31").with(options{DateFormat: "dd/MM/yy"}),
		"no century":   text("31/01/24", "no century"),
		"month names":  column("31 Jan 2024|1-FEB-2024|March 3, 2024|2024/4/5", "date", "2024-01-31|2024-02-01|2024-03-03|2024-04-05"),
		"no such day":  text("2024-02-29|2024-03-01|2023-02-29", `"2023-02-29"`),
		"zero date":    text("2024-02-29|0000-00-00", ""),
		"first year":   column("0001-01-01 00:00:00|1500-03-01T01:02:03.5", "timestamp", "0001-01-01 00:00:00+00|1500-03-01 01:02:03.5+00"),
		"with dates":   column("2024-01-31|2024-01-31 10:00:00", "timestamp", "2024-01-31 00:00:00+00|2024-01-31 10:00:00+00"),
		"twelve hours": column("1/31/2024 12:05 AM|1/2/2024 1:05:06 pm", "timestamp", "2024-01-31 00:05:00+00|2024-01-02 13:05:06+00"),
		"offsets": column("2024-01-31 10:00:00+02|2024-01-31T10:00-0530|2024-01-31 10:00:00 UTC", "timestamp",
			"2024-01-31 08:00:00+00|2024-01-31 15:30:00+00|2024-01-31 10:00:00+00"),
		"past the years": column("0001-01-01T00:00:00+02:00|9999-12-31T23:00:00-05:00", "timestamp", "0001-12-31 (BC) 22:00:00+00|10000-01-01 04:00:00+00"),
		"seven places":   column("2024-01-31 10:00:00.1234560", "timestamp", "2024-01-31 10:00:00.123456+00"),
		"nanoseconds":    text("2024-01-31 10:00:00.123456789", "microseconds"),
		"times of day":   text("10:00|11:30:00", ""),
		"with numbers":   text("2024-01-31|5", "mixes"),
		"in a zone":      column("2024-07-01 12:00:00|2024-07-01 12:00:00Z", "timestamp", "2024-07-01 12:00:00+02|2024-07-01 14:00:00+02").in("Europe/Berlin"),
		"clock changes":  column("2024-03-31 03:00:00|2024-10-27 02:30:00", "timestamp", "2024-03-31 03:00:00+02|2024-10-27 02:30:00+02").in("Europe/Berlin"),
		"own pattern":    column("31Jan2024:10h05", "timestamp", "2024-01-31 10:05:00+00").with(options{TimestampFormat: "ddMMMyyyy:HH'h'mm"}),
	})
}

func TestGivenSchema(t *testing.T) {
	as := func(dataType, values, want string) example {
		return column(values, dataType, want).with(options{Schema: "k STRING, v " + dataType})
	}
	misfit := func(dataType, values, message string) example {
		e := as(dataType, values, "")
		e.error = message
		return e
	}
	runExamples(t, "tsv", map[string]example{
		"codes as numbers": as("int", "007|+5|12.0", "7|5|12"),
		"no rounding":      misfit("int", "1|12.75", `line 3: column "v", value "12.75": it does not fit int`),
		"range":            misfit("tinyint", "-128|127|128", "line 4"),
		"scale":            misfit("decimal(5,2)", "1.500|1.005", "line 3"),
		"precision":        misfit("decimal(5,2)", "999.99|1000", "line 3"),
		"double":           as("double", "0.1|1e3|9007199254740992", "0.1|1000.0|9007199254740992.0"),
		"id as a double":   misfit("double", "9007199254740993", "line 2"),
		"float's range":    misfit("float", "1e39", "line 2"),
		"time as a date":   misfit("date", "2024-01-31 00:00:00|2024-01-31 10:00:00", "line 3"),
		"unsettled date":   misfit("date", "01/02/2024", "`date_format`"),
		"unsettled number": misfit("decimal(9,3)", "1,234", "`decimal_mark`"),
		"wall clock":       as("timestamp_ntz", "2024-03-31 02:30:00", "2024-03-31 02:30:00").in("Europe/Berlin"),
		"flags":            as("boolean", "1|0|True", "true|false|true"),
		"bytes":            as("binary", `a\x41`, `a\x5Cx41`),
		"nested":           misfit("array<int>", "[1]", "does not fit"),
		"by name":          {text: "name\tx\tID\nAnn\t0\t1\nBo\t0\t2\n", options: options{Schema: "id BIGINT, name STRING"}, want: idAndName},
		"by position":      {text: "a\tb\n1\tAnn\n2\tBo\n", options: options{Schema: "id BIGINT, name STRING"}, want: idAndName},
		"no header":        {text: "1\tAnn\n2\tBo\n", options: options{Schema: "id BIGINT, name STRING"}, want: idAndName},
		"no header, text":  {text: "Ann\tOslo\nBo\tRome\n", options: options{Schema: "name STRING, town STRING"}, error: "set `header`"},
		"a misspelt name":  {text: "nme\tid\nAnn\t1\n", options: options{Schema: "id BIGINT, name STRING"}, error: `no column "name"`},
	})
}
