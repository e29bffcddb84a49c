package registry_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
)

// Vet connects to nothing.

func TestWhatOnlyAnAdminMayStore(t *testing.T) {
	for text, wantAdmin := range map[string]bool{
		"file:///srv": true, "FILE:///srv": true, "duckdb:///srv/w.duckdb": true,
		"s3://bucket": true, "s3://key@bucket": true, "s3://:@bucket?endpoint=http://store.test": true,
		"postgres://u@db.test/d": true, "postgres://u:@db.test/d": true, "postgres://u:pw@/d": true, "postgres://u:pw@db.test": true,
		"postgres://u:pw@db.test,/d": true, "postgresql://u:pw@db.test/d?host=/run/postgresql": true,
		"postgres://u:pw@db.test/d?passfile=/f": true, "postgres://u:pw@db.test/d?password=": true, "postgres://u:pw@db.test/d?service=s": true,
		"postgres://u:pw@db.test/d?sslkey=/f": true, "postgres://u:pw@db.test/d?ssl%72ootcert=/f": true, "postgres://u:pw@db.test/d?a=1;sslkey=/f": true,
		"clickhouse+http://db.test?http_proxy=http://proxy.test": true, "clickhouse://[fe80::1]:9000": true,

		"s3://key:pw@bucket/lake?endpoint=http://store.test": false, "mysql://u@db.test/d?tls=true": false,
		"postgres://u:pw@db.test/d?sslmode=require": false, "clickhouse+https://db.test/d?max_threads=2": false,
	} {
		_, adminOnly, err := registry.Vet("c", text, true)
		if err != nil || adminOnly != wantAdmin {
			t.Errorf("%s from an admin: admin only = %t, %v", text, adminOnly, err)
		}
		if _, _, err := registry.Vet("c", text, false); (refusal.Status(err) == http.StatusForbidden) != wantAdmin || !wantAdmin && err != nil {
			t.Errorf("%s from an editor: %v", text, err)
		}
	}
}

func TestAFaultyURLIsNotStoredOrRepeated(t *testing.T) {
	for _, text := range []string{
		"", "hunter2", "mysql://u:hunter2@db.test/d?allowAllFiles=true", "oracle://u:hunter2@db.test", "mysql://u:a/hunter2@db.test", "file://hunter2",
	} {
		if _, _, err := registry.Vet("c", text, true); refusal.Status(err) != http.StatusUnprocessableEntity || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnEditorsPostgresURLTakesNothingOfTheWorkers(t *testing.T) {
	for _, variable := range []string{"PGPASSWORD", "PGUSER", "PGDATABASE", "PGOPTIONS", "PGAPPNAME", "PGHOST"} {
		t.Setenv(variable, "workers")
	}
	vetted, _, err := registry.Vet("c", "postgres://u:pw@db.test/d?search_path="+url.PathEscape("a, b"), false)
	if err != nil {
		t.Fatal(err)
	}
	config, err := pgconn.ParseConfig(vetted)
	if err != nil {
		t.Fatal(err)
	}
	sent := config.RuntimeParams
	got := config.Host + config.User + config.Password + config.Database + sent["options"] + sent["application_name"] + sent["search_path"]
	if got != "db.testupwda, b" {
		t.Errorf("the driver would send %q", got)
	}
	if !strings.Contains(vetted, "sslcertmode=disable") {
		t.Error("the driver would offer the workers' certificate")
	}
}
