package sinks_test

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector/clickhouse"
)

func TestConnectionErrorNamesTheCause(t *testing.T) {
	const password = "hunter2-secret"
	free, err := servers.FreePorts(1)
	must(t, err)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	native, web, closed := server.Native.Host, server.HTTP.Host, fmt.Sprint("127.0.0.1:", free[0])
	nativeTLS, webTLS := startProxy(t, server.Native, serverTLS).address.Host, startProxy(t, server.HTTP, serverTLS).address.Host
	for name, c := range map[string]struct{ scheme, host, options, want string }{
		"native password":      {"clickhouse", native, "", "password is wrong"},
		"http password":        {"clickhouse+http", web, "", "password is wrong"},
		"https password":       {"clickhouse+https", webTLS, "", "password is wrong"},
		"native at http port":  {"clickhouse", web, "", "write clickhouse+http://"},
		"http at native port":  {"clickhouse+http", native, "", "write clickhouse://"},
		"tls at native port":   {"clickhouse", native, "secure=true", "TLS"},
		"https at http port":   {"clickhouse+https", web, "", "does not speak TLS"},
		"native at tls port":   {"clickhouse", nativeTLS, "", "secure=true"},
		"http at https port":   {"clickhouse+http", webTLS, "", "clickhouse+https://"},
		"another's name":       {"clickhouse", nativeTLS, "secure=true&tls_server_name=db.invalid", "certificate"},
		"another's name, http": {"clickhouse+https", webTLS, "tls_server_name=db.invalid", "certificate"},
		"native closed":        {"clickhouse", closed, "", "nothing listens"},
		"http closed":          {"clickhouse+http", closed, "", "nothing listens"},
		"native silent":        {"clickhouse", silent.Addr().String(), "dial_timeout=100ms", "port's protocol"},
		"http silent":          {"clickhouse+http", silent.Addr().String(), "dial_timeout=100ms", "no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := open(t, &url.URL{Scheme: c.scheme, User: url.UserPassword("default", password), Host: c.host, RawQuery: c.options}).Ping(t.Context())
			mustMention(t, err, c.host, c.want)
			if strings.Contains(err.Error(), password) {
				t.Errorf("the error holds the password: %v", err)
			}
			t.Log(err)
		})
	}
}

func TestMissingDatabase(t *testing.T) {
	for _, address := range []url.URL{*server.Native, *server.HTTP} {
		address.Path = "/absent"
		_, err := open(t, &address).Ping(t.Context())
		mustMention(t, err, "absent", "CREATE DATABASE")
	}
}

func TestSeveralHostsAreRefused(t *testing.T) {
	_, err := clickhouse.Open(&url.URL{Scheme: "clickhouse", Host: server.Native.Host + "," + server.Native.Host})
	mustMention(t, err, "several hosts")
}
