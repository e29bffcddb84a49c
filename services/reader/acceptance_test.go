package reader

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
)

func spooled(read contracts.Read) connectortest.Reader {
	return connectortest.Reader{Read: read, Scan: func(ctx context.Context, request connector.Request) (_ contracts.Manifest, err error) {
		var found []contracts.NamedObject
		if read.HTTP != nil {
			found, request.Read.FileOptions, _, err = readAPI(ctx, request, nil, nil)
		} else {
			found, request.Read.FileOptions, _, err = readProgram(ctx, request, nil, "")
		}
		if err != nil {
			return contracts.Manifest{}, err
		}
		table, err := locate.Scan(ctx, nil, request, found)
		return table.Manifest, err
	}}
}

// optionsFor leaves the types to be found wherever there are rows to find them in.
func optionsFor(table connectortest.Table) (options contracts.FileOptions) {
	if len(table.Rows) == 0 {
		options.Schema = table.Schema.DDL()
	}
	return options
}

func TestHTTPAcceptance(t *testing.T) {
	reading := func(t *testing.T, api http.HandlerFunc, options contracts.FileOptions) connectortest.Reader {
		server := httptest.NewServer(api)
		t.Cleanup(server.Close)
		return spooled(contracts.Read{FileOptions: options,
			HTTP: &contracts.HTTPRead{URL: server.URL, Paginate: &contracts.Paginate{Type: contracts.OffsetPaging}}})
	}
	connectortest.RunSource(t, connectortest.Setup{
		Missing: func(t *testing.T) connectortest.Reader { return reading(t, http.NotFound, contracts.FileOptions{}) },
		Holding: func(t *testing.T, table connectortest.Table) connectortest.Reader {
			records := table.JSON()
			return reading(t, func(w http.ResponseWriter, r *http.Request) {
				from, _ := strconv.Atoi(r.FormValue("offset"))
				_, _ = io.WriteString(w, "["+strings.Join(records[from:min(len(records), 2*from+1)], ",")+"]")
			}, optionsFor(table))
		},
	})
}

func TestCommandAcceptance(t *testing.T) {
	connectortest.RunSource(t, connectortest.Setup{
		Missing: func(*testing.T) connectortest.Reader { return spooled(contracts.Read{Command: []string{"./missing"}}) },
		Holding: func(t *testing.T, table connectortest.Table) connectortest.Reader {
			path := filepath.Join(t.TempDir(), "rows")
			if err := os.WriteFile(path, []byte(strings.Join(table.JSON(), "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
			return spooled(contracts.Read{Command: []string{"cat", path}, FileOptions: optionsFor(table)})
		},
	})
}
