package servers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// ClickHouse is one database of a ClickHouse server. The server has no TLS and no Keeper. Its users are in
// clickhouse/users.xml, and `default` has all rights.
type ClickHouse struct {
	*Process
	Native, HTTP *url.URL // as a connection takes them
}

// The engine serves for as long as its query runs, and this one never ends.
const serveForever = "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; " +
	"SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"

// StartClickHouse starts ClickHouse 26.7 and returns its default database.
func StartClickHouse() (*ClickHouse, error) {
	server := &ClickHouse{}
	native, web, err := named(ClickHouseVariable, ClickHouseHTTPVariable)
	if err != nil {
		return nil, err
	}
	if native != "" {
		if server.Native, err = url.Parse(native); err == nil {
			server.HTTP, err = url.Parse(web)
		}
		return server, err
	}
	library, err := installClickHouse()
	if err != nil {
		return nil, err
	}
	program, err := launcher()
	if err != nil {
		return nil, err
	}
	root, err := Root()
	if err != nil {
		return nil, err
	}
	server.Process, err = start("clickhouse", 2, func(p *Process, ports []int) {
		server.Native = &url.URL{Scheme: "clickhouse", User: url.User("default"), Host: loopback(ports[0]), Path: "/default"}
		server.HTTP = &url.URL{
			Scheme: "clickhouse+http", User: url.User("default"), Host: loopback(ports[1]), Path: "/default",
		}
		p.command = []string{
			program, "clickhouse", library, "--path=" + p.Dir + "/data", "--listen_host=127.0.0.1",
			"--config-file=" + root + "/e2e/servers/clickhouse/config.xml",
			fmt.Sprintf("--tcp_port=%d", ports[0]), fmt.Sprintf("--http_port=%d", ports[1]), "--query=" + serveForever,
		}
		p.environment = []string{"TZ=UTC", "CLICKHOUSE_DISKS=" + p.Dir + "/disks/"}
		p.ready = answers(ports[1], "/ping")
	})
	return server, err
}

// Loader is the user who has just the documented grants, on each database from NewDatabase.
const Loader = "loader"

// As returns the same database for another user.
func (c *ClickHouse) As(user string) *ClickHouse {
	native, web := *c.Native, *c.HTTP
	native.User = url.User(user)
	web.User = url.User(user)
	return &ClickHouse{Process: c.Process, Native: &native, HTTP: &web}
}

// NewDatabase creates an empty database on the same server.
func (c *ClickHouse) NewDatabase(ctx context.Context) (*ClickHouse, error) {
	name, native, web := uniqueName(), *c.Native, *c.HTTP
	native.Path, web.Path = "/"+name, "/"+name
	_, err := c.Query(ctx, "CREATE DATABASE "+name+" ENGINE = Atomic")
	return &ClickHouse{Process: c.Process, Native: &native, HTTP: &web}, err
}

// Query returns the answer as tab-separated text, without the last line break. It uses none of Millrace's code.
func (c *ClickHouse) Query(ctx context.Context, query string) (string, error) {
	return c.Send(ctx, query, nil)
}

// Send is Query with data, for an INSERT that ends in FORMAT or reads input().
func (c *ClickHouse) Send(ctx context.Context, query string, data io.Reader) (string, error) {
	parameters := url.Values{"wait_end_of_query": {"1"}}
	if database := strings.TrimPrefix(c.HTTP.Path, "/"); database != "" {
		parameters.Set("database", database)
	}
	if data == nil {
		data = strings.NewReader(query)
	} else {
		parameters.Set("query", query)
	}
	address := url.URL{
		Scheme: strings.TrimPrefix(c.HTTP.Scheme, "clickhouse+"), User: c.HTTP.User, Host: c.HTTP.Host,
		RawQuery: parameters.Encode(),
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), data)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%.200s: %s", query, answer)
	}
	return strings.TrimSuffix(string(answer), "\n"), err
}
