// Package telemetry sets up OpenTelemetry so that a run is one trace across the services.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-etl/millrace/contracts"
)

// Telemetry gives each role of a process a tracer under its own service name.
type Telemetry struct {
	processor sdk.SpanProcessor // nil when nothing is exported
	instance  string
}

// Start exports spans if the standard OpenTelemetry variables name an endpoint. Runs get trace ids either way.
func Start(ctx context.Context, log *slog.Logger) (*Telemetry, error) {
	t := &Telemetry{instance: uuid.NewString()}
	endpoint := setting("ENDPOINT")
	if endpoint == "" || os.Getenv("OTEL_TRACES_EXPORTER") == "none" ||
		strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return t, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("cannot export traces", "error", err) }))
	var exporter sdk.SpanExporter
	var err error
	// 4317 is the port of OTLP over gRPC, and people seldom name the protocol too.
	if protocol := setting("PROTOCOL"); protocol == "grpc" || protocol == "" && strings.HasSuffix(endpoint, ":4317") {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the trace exporter: %w", err)
	}
	var options []sdk.BatchSpanProcessorOption
	if os.Getenv("OTEL_BSP_SCHEDULE_DELAY") == "" {
		options = append(options, sdk.WithBatchTimeout(500*time.Millisecond)) // so a trace is whole soon after its run
	}
	t.processor = sdk.NewBatchSpanProcessor(exporter, options...)
	return t, nil
}

func setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Tracer returns a tracer for the service millrace-ROLE.
func (t *Telemetry) Tracer(role contracts.Role) trace.Tracer {
	attributes := append(resource.Environment().Attributes(),
		attribute.String("service.name", "millrace-"+string(role)), attribute.String("service.instance.id", t.instance))
	provider := sdk.NewTracerProvider(sdk.WithResource(resource.NewSchemaless(attributes...)))
	if t.processor != nil {
		provider.RegisterSpanProcessor(t.processor)
	}
	return provider.Tracer("millrace")
}

// Close sends the spans that are left, and gives up soon if the collector is down.
func (t *Telemetry) Close() {
	if t.processor == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := t.processor.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// Parent is the W3C traceparent of the span in ctx.
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// Span starts a span of a run under a stored traceparent, or a new trace if there is none.
func Span(
	ctx context.Context, tracer trace.Tracer, parent, run, name string, attributes ...attribute.KeyValue,
) (context.Context, trace.Span) {
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
	return tracer.Start(ctx, name, trace.WithAttributes(attribute.String("millrace.run", run)),
		trace.WithAttributes(attributes...))
}

// End ends a span, as failed if there is an error.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}
