package scan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

func TestSkippedTimesAreBadRows(t *testing.T) {
	const berlin = "Europe/Berlin"
	skipped := func(value, zone string) example {
		return example{text: "k,at\nx,2024-01-01 10:00:00\ny," + value + "\n", zone: zone, error: `line 3: column "at", value "` + value + `": the clocks of ` + zone}
	}
	runExamples(t, "csv", map[string]example{
		"first second":      skipped("2024-03-31 02:00:00", berlin),
		"last microsecond":  skipped("2024-03-31 02:59:59.999999", berlin),
		"west":              skipped("2024-03-10T02:30", "America/Chicago"),
		"half an hour":      skipped("2024-10-06 02:15:00", "Australia/Lord_Howe"),
		"midnight":          skipped("2018-11-04 00:00:00", "America/Sao_Paulo"),
		"a whole day":       skipped("2011-12-30 12:00:00", "Pacific/Apia"),
		"that day's date":   skipped("2011-12-30", "Pacific/Apia"),
		"with a schema":     skipped("2024-03-31 02:30:00", berlin).with(options{Schema: "k STRING, at TIMESTAMP"}),
		"with a pattern":    skipped("31.03.24 02h30", berlin).with(options{TimestampFormat: "dd.MM.yy HH'h'mm"}),
		"on either side":    column("2024-03-31 01:59:59|2024-03-31 03:00:00", "timestamp", "2024-03-31 01:59:59+01|2024-03-31 03:00:00+02").in(berlin),
		"with an offset":    column("2024-03-31 02:30:00+01:00", "timestamp", "2024-03-31 03:30:00+02").in(berlin),
		"a date among them": column("2018-11-04|2018-11-04 05:00:00", "timestamp", "2018-11-04 01:00:00-02|2018-11-04 05:00:00-02").in("America/Sao_Paulo"),
		"set aside": {
			text: "k,at\nx,2024-03-31 02:30:00\ny,2024-03-31 04:00:00\n", zone: berlin, options: options{MaxRejects: "1"},
			want: "k string, at timestamp\ny|2024-03-31 04:00:00+02",
		},
	})
	runExamples(t, "json", map[string]example{
		"in a struct": {text: `{"a": {"b": "2024-03-31T02:30:00"}}`, zone: berlin, error: "skip that time"},
		"in a list":   {text: `{"a": ["2024-03-31T01:30:00", "2024-03-31T02:30:00"]}`, zone: berlin, error: "skip that time"},
		"a map's key": {text: `{"a": {"2024-03-31 02:30:00": 1}}`, zone: berlin, options: options{Schema: "a MAP<TIMESTAMP,INT>"}, error: "skip that time"},
	})
	runExamples(t, "xlsx", map[string]example{
		"in a sheet": {text: book([]sheetRow{{"at"}, {time.Date(2024, 3, 31, 2, 30, 0, 0, time.UTC)}}), zone: berlin, error: "skip that time"},
	})
}

func TestSkippedTimesInParquet(t *testing.T) {
	for value, want := range map[string]string{
		"TIMESTAMP '2018-11-04 00:30:00'": "",
		"TIMESTAMP '2018-11-04 01:30:00'": "2018-11-04 01:30:00-02",
		"DATE '2018-11-04'":               "2018-11-04 01:00:00-02",
		"NULL::TIMESTAMP":                 "∅",
	} {
		request := requestFor(t, options{Schema: "v TIMESTAMP"}, saveParquet(t, "SELECT "+value+" AS v", ""))
		request.Timezone = "America/Sao_Paulo"
		table, err := scan.Scan(t.Context(), request)
		switch {
		case want == "" && err != nil && strings.Contains(err.Error(), `00:30:00 in column "v": the clocks`):
		case want == "", err != nil:
			t.Errorf("%s: got the error %v", value, err)
		case printed(t, request, table) != "v timestamp\n"+want:
			t.Errorf("%s: got %s", value, printed(t, request, table))
		}
	}
}
