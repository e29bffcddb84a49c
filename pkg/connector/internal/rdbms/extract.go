package rdbms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/tally"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
)

const (
	// leastRangeBytes is the smallest part of a table that is worth a range of its own.
	leastRangeBytes = 8 << 20
	groupBytes      = 4 << 20
	// rangesPerSession leave work for a session that finishes early.
	rangesPerSession = 2
	maxSessions      = 16
)

// reading is one call's view of a source.
type reading struct {
	request  connector.Request
	syntax   Syntax
	source   Source
	survey   Survey
	sessions []Session
	tally    tally.SQL
	where    string // the condition that the wanted rows meet, or ""
	rows     atomic.Int64
}

func (d *DB) open(ctx context.Context, request connector.Request) (_ *reading, err error) {
	request.ChunkBytes = cmp.Or(request.ChunkBytes, scan.DefaultChunkBytes)
	r := &reading{request: request, syntax: d.system.Syntax()}
	if r.source, err = r.syntax.source(request); err != nil {
		return nil, err
	}
	session, err := d.system.Connect(ctx, request.Timezone)
	if err != nil {
		return nil, err
	}
	r.sessions = []Session{session}
	if r.survey, err = session.Survey(ctx, r.source); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *reading) close() {
	for _, session := range r.sessions {
		session.Close()
	}
}

// Extract implements connector.Source. The chunks are in the order of their ranges.
func (d *DB) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (result connector.Result, err error) {
	r, err := d.open(ctx, request)
	if err != nil {
		return result, err
	}
	defer r.close()
	obstacle, err := r.begin(ctx)
	if err != nil {
		return result, err
	}
	all, err := r.columns(ctx)
	if err != nil {
		return result, err
	}
	available, err := r.computed(ctx, all)
	if err != nil {
		return result, err
	}
	columns, err := r.needed(available, described.Schema, need.Columns)
	if err != nil {
		return result, err
	}
	r.where = r.syntax.where(need.Rows, all)
	split, err := r.split(ctx, all)
	if err != nil {
		return result, err
	}
	split.Sampled = split.Sampled && !r.tally.Wanted() // A tally's counts are compared with the ledger.
	result.Schema, result.Report.Notes = SchemaOf(columns), r.notes(split, obstacle)
	result.Chunks, err = r.readAll(ctx, columns, split)
	return result, err
}

// wantedRanges is how many ranges the source is worth, given that many sessions.
func (r *reading) wantedRanges(sessions int) int {
	if r.request.Limit > 0 || r.request.Since != nil || r.request.Ranges != nil && !r.talliesInRanges() {
		return 1
	}
	if r.source.SplitBy != "" {
		return sessions // without an index, each range is a pass over the whole source
	}
	return int(min(r.survey.Bytes/min(r.request.ChunkBytes, leastRangeBytes), int64(sessions*rangesPerSession)))
}

// begin starts a transaction in each session that will read. An obstacle says why there is only one.
func (r *reading) begin(ctx context.Context) (obstacle Obstacle, err error) {
	sessions := min(r.request.Parallelism, maxSessions)
	sessions = min(sessions, r.wantedRanges(sessions))
	if sessions <= 1 {
		return "", r.sessions[0].Begin(ctx)
	}
	obstacle = r.survey.Obstacle
	if obstacle == "" {
		others, err := r.sessions[0].Share(ctx, r.source, r.survey, sessions-1)
		r.sessions = append(r.sessions, others...)
		if !errors.As(err, &obstacle) {
			return "", err
		}
	}
	return obstacle, r.sessions[0].Begin(ctx)
}

func (r *reading) split(ctx context.Context, columns []Column) (Split, error) {
	key, err := r.key(columns)
	if err != nil || len(r.sessions) == 1 {
		return Split{Ranges: []Range{{}}}, err
	}
	return r.sessions[0].Split(ctx, r.source, key, r.wantedRanges(len(r.sessions)))
}

func (r *reading) notes(split Split, obstacle Obstacle) []string {
	switch {
	case len(split.Ranges) > 1:
		return []string{
			fmt.Sprintf("read in %d ranges of %s over %d connections, from one snapshot",
				len(split.Ranges), split.By, len(r.sessions)),
		}
	case obstacle != "":
		return []string{"read in one statement over one connection, because " + string(obstacle)}
	default:
		return nil
	}
}

// readAll has each session take the next range until none is left.
func (r *reading) readAll(ctx context.Context, columns []Column, split Split) ([]contracts.Chunk, error) {
	chunks := make([][]contracts.Chunk, len(split.Ranges))
	var taken atomic.Int64
	counted := int64(contracts.Unknown)
	workers := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	for _, session := range r.sessions {
		workers.Go(func(ctx context.Context) (err error) {
			defer session.Close() // an idle snapshot holds up the server's cleaning
			for err == nil {
				switch next := int(taken.Add(1)) - 1; {
				case next < len(chunks):
					chunks[next], err = r.read(ctx, session, columns, split.Ranges[next])
				case next == len(chunks) && split.Sampled:
					counted, err = r.count(ctx, session)
				default:
					return nil
				}
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	if split.Sampled && counted != r.rows.Load() {
		return nil, fmt.Errorf("%s has %d rows, but its ranges of %s held %d, so it gives other rows each time it is read; "+
			"remove split_by",
			r.source, counted, split.By, r.rows.Load())
	}
	r.request.Progress(1)
	return slices.Concat(chunks...), nil
}

func (r *reading) count(ctx context.Context, session Session) (int64, error) {
	counting := r.syntax.selectRange(r.source, []Column{{Expression: "count(*)"}}, Range{}, r.where)
	answer, err := Texts(ctx, session, counting)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(answer[0][0], 10, 64)
}

func (r *reading) read(
	ctx context.Context, session Session, columns []Column, rows Range,
) (chunks []contracts.Chunk, err error) {
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("millrace").Start(ctx, "read range",
		trace.WithSpanKind(trace.SpanKindClient))
	defer func() {
		span.SetAttributes(attribute.Int64("db.response.returned_rows", contracts.Manifest{Chunks: chunks}.Rows()))
		telemetry.End(span, err)
	}()
	writer := parquet.NewWriter(parquet.Config{
		Schema: SchemaOf(columns), Scratch: r.request.Scratch, GroupBytes: groupBytes, ChunkBytes: r.request.ChunkBytes,
		Written: r.progress,
		Keep: func(path string, rows int64) error {
			object, err := r.request.Keep(ctx, path)
			chunks = append(chunks, contracts.Chunk{Object: object, Rows: rows, Loadable: true})
			return err
		},
	})
	defer writer.Close()
	statement := r.narrow(r.syntax.selectRange(r.source, columns, rows, r.where), columns)
	if r.request.Limit > 0 {
		statement.Text += fmt.Sprint(" LIMIT ", r.request.Limit)
	}
	if err = session.Read(ctx, statement, columns, writer); err == nil {
		err = writer.Cut()
	}
	return chunks, err
}

func (r *reading) progress(rows int64) {
	const unfinished = 0.99 // the estimate may be low
	read := r.rows.Add(rows)
	if r.survey.Rows > 0 {
		r.request.Progress(min(float64(read)/float64(r.survey.Rows), unfinished))
	}
}
