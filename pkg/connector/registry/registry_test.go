package registry_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/registry"
)

func TestNoPasswordShowsHoweverTheURLIsMistyped(t *testing.T) {
	for _, text := range []string{
		"clickhouse://u:hunter2@host:9000/db", "clickhouse://host/db?password=hunter2", "clickhouse://u:hunter2%@host",
		"clickhouse://u:12/hunter2@host/db", "clickhouse://u:hunter2#x@host", "clickhouse://u:1?hunter2@host", "clickhouse://u:a@b/hunter2@host/db",
		"u:hunter2@host", "clickhouse:/u:hunter2@host", "clickhous://u:hunter2@host", "s3://key:ab/hunter2@bucket", "s3://key:hunter2@bucket?endpoint=x",
	} {
		registry := registry.FromEnvironment([]string{"MILLRACE_CONNECTION_MY_DB=" + text})
		listed := registry.Unstored()
		_, asDatabase := registry.Database("my-db")
		_, asStore := registry.Store("my-db")
		if shown := fmt.Sprint(listed, asDatabase, asStore); len(listed) != 1 || strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows as %s", text, shown)
		}
	}
}

func TestAMistypedURLIsBlamedOnTheRightPart(t *testing.T) {
	for text, want := range map[string]string{
		"clickhouse://u:p@host:9000 /db": "port", "clickhouse://host: 9000": "port", "clickhouse://u:p@my host:9000/db": "space in its host",
		"clickhouse://u:a/b@host:9000": "in a password", "clickhouse://u:a b@host": "in a password",
	} {
		if _, err := registry.ParseURL("it", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
