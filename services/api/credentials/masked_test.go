package credentials

import (
	"net/url"
	"strings"
	"testing"
)

func parsed(t *testing.T, text string) url.URL {
	t.Helper()
	location, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return *location
}

func TestAMaskedURLHoldsNoCredentialAndIsRestoredWhole(t *testing.T) {
	for _, stored := range []string{
		"clickhouse://loader:hunter2%2F%40@db:9000/sales?secure=true&max_threads=2", "clickhouse://db?username=loader&password=hunter2",
		"clickhouse+http://loader@db?http_proxy=http%3A%2F%2Fme%3Ahunter2%40proxy", "postgres://loader:p@db/sales?sslpassword=hunter2&options=",
		"s3://key:hunter2@bucket/raw?endpoint=https://store:9000&session_token=hunter2", "sc://spark:15002/;use_ssl=true;token=hunter2%2B=",
		"duckdb:///data/a%20b.duckdb",
	} {
		shown := masked(parsed(t, stored))
		restored, err := unmasked(parsed(t, shown), parsed(t, stored))
		if strings.Contains(shown, "hunter2") || restored != stored || err != nil {
			t.Errorf("%s is shown as %s, and restored as %s (%v)", stored, shown, restored, err)
		}
	}
}

func TestAStoredPasswordIsSentNowhereElse(t *testing.T) {
	stored := parsed(t, "clickhouse://loader:hunter2@db:9000/sales?token=hunter2")
	for edited, want := range map[string]string{
		"clickhouse://loader:***@db:9000/other?secure=true":   "clickhouse://loader:hunter2@db:9000/other?secure=true",
		"clickhouse://admin:new@other:9000/sales":             "clickhouse://admin:new@other:9000/sales",
		"clickhouse://loader@db:9000?log_comment=***":         "clickhouse://loader@db:9000?log_comment=",
		"clickhouse://loader:***@other:9000/sales":            "",
		"clickhouse://loader:***@db:9001/sales":               "",
		"clickhouse://admin:***@db:9000/sales":                "",
		"clickhouse://loader:new@other:9000/sales?token=***":  "",
		"clickhouse://loader:***@db:9000/sales?alt_hosts=x:1": "",
		"s3://loader:***@db:9000?endpoint=http://other":       "",
		"postgres://loader:***@db:9000/sales":                 "",
	} {
		if got, err := unmasked(parsed(t, edited), stored); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q (%v), want %q", edited, got, err, want)
		}
	}
}
