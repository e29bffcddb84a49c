package interpret

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// World implements script.World on a process's connections.
type World struct {
	Connections *registry.Registry
	// Request is that of every read, apart from its source and its time zone.
	Request connector.Request
	// Manifest loads the manifest of a batch's result.
	Manifest func(context.Context, contracts.Object) (contracts.Manifest, error)
	Out      io.Writer
}

var _ script.World = World{}

// Open restores a script's session from its state, which is nil at the start.
func (s Script) Open(state json.RawMessage, world World) (*script.Session, error) {
	return script.Open(s.options(), state, world.Catalog, world)
}

// Catalog opens the catalog in which names are looked up.
func (w World) Catalog() (catalog.Catalog, error) {
	return w.Connections.Catalog(contracts.CatalogConnection)
}

// IsConnection implements script.World.
func (w World) IsConnection(name string) (bool, error) { return w.Connections.HoldsTables(name) }

// OtherCatalog implements script.World.
func (w World) OtherCatalog(connection string) (catalog.Catalog, error) {
	isCatalog, err := w.Connections.IsCatalog(connection)
	switch {
	case isCatalog:
		return w.Connections.Catalog(connection)
	case errors.Is(err, registry.ErrUnknown):
		return nil, nil
	default:
		return nil, err
	}
}

// ConnectionFor implements script.World.
func (w World) ConnectionFor(location *url.URL) (string, error) {
	return w.Connections.CatalogFor(location)
}

// Complete implements script.World.
func (w World) Complete(ctx context.Context, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	return named.Complete(ctx, w.Connections, table)
}

// Partitions implements script.World.
func (w World) Partitions(ctx context.Context, table contracts.CatalogTable, zone string) ([]named.Partition, error) {
	return named.Partitions(ctx, w.Connections, table, zone)
}

// Inspect implements script.World.
func (w World) Inspect(table contracts.CatalogTable) (upkeep.Inspector, error) {
	opened, err := named.Open(w.Connections, table)
	return upkeep.Inspect(opened), err
}

// Names implements script.World.
func (w World) Names(ctx context.Context, connection, database string) ([]string, error) {
	return w.Connections.Names(ctx, connection, database)
}

func (w World) request(read contracts.Read, timezone string) connector.Request {
	request := w.Request
	request.Read = read
	request.Timezone = timezone
	return request
}

// Describe implements script.World.
func (w World) Describe(ctx context.Context, read contracts.Read, timezone string) (contracts.Manifest, error) {
	table, err := locate.Scan(ctx, w.Connections, w.request(read, timezone), nil)
	return table.Manifest, err
}

// Rows implements script.World.
func (w World) Rows(ctx context.Context, result contracts.Output, each func(cells []*string) error) error {
	return w.EachChunk(ctx, result, "UTC", func(in *execute.Workspace, chunk compile.Compiled) error {
		return in.EachText(ctx, chunk, each)
	})
}

// EachChunk calls read with a query for each chunk of a batch's result, in order. It holds one chunk at a time.
func (w World) EachChunk(
	ctx context.Context, result contracts.Output, timezone string,
	read func(in *execute.Workspace, chunk compile.Compiled) error,
) error {
	manifest, err := w.Manifest(ctx, result.Manifest)
	if err != nil {
		return err
	}
	for i := range manifest.Chunks {
		chunk := contracts.Manifest{Schema: manifest.Schema, Chunks: manifest.Chunks[i : i+1]}
		err := w.query(ctx, map[string]contracts.Manifest{"result": chunk}, timezone, func(in *execute.Workspace) error {
			return read(in, compile.AllColumns("result", manifest.Schema, ""))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w World) query(
	ctx context.Context, inputs map[string]contracts.Manifest, timezone string, use func(*execute.Workspace) error,
) error {
	threads := duck.Threads(w.Request.Parallelism, w.Request.Memory, duck.QueryThread)
	config := duck.Config{Scratch: w.Request.Scratch, Threads: threads, Memory: w.Request.Memory, Timezone: timezone}
	workspace, err := execute.Open(ctx, w.Request.Objects, inputs, config)
	if err != nil {
		return err
	}
	defer workspace.Close()
	return use(workspace)
}

// Print implements script.World.
func (w World) Print(line string) error {
	_, err := io.WriteString(w.Out, line+"\n")
	return err
}

// Answer implements script.World. A script that prints its results never calls it.
func (World) Answer(contracts.Schema, [][]*string) error { return errors.ErrUnsupported }
