// Package tracing gives each run an OpenTelemetry span, linked to the span in
// which its job was put.
package tracing

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

const scope = "github.com/belfry/belfry/tracing"

// Instrument sets cfg.Trace and adds an outermost middleware. Call it before
// belfry.New, in the programs that put jobs and in those that run them.
//
// Each attempt starts a trace of its own, as it may come months after the Put
// and a million times over. Arguments are not recorded.
func Instrument(cfg *belfry.Config, provider trace.TracerProvider) {
	cfg.Trace = traceparent
	cfg.Middleware = slices.Concat([]belfry.Middleware{middleware(provider.Tracer(scope))}, cfg.Middleware)
}

func traceparent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// links undoes traceparent.
func links(text string) []trace.Link {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": text})
	if link := trace.LinkFromContext(ctx); link.SpanContext.IsValid() {
		return []trace.Link{link}
	}
	return nil
}

func middleware(tracer trace.Tracer) belfry.Middleware {
	return func(next belfry.Handler) belfry.Handler {
		return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
			ctx, span := tracer.Start(ctx, "run "+r.Task,
				trace.WithNewRoot(), trace.WithSpanKind(trace.SpanKindConsumer), trace.WithLinks(links(r.Trace)...),
				trace.WithAttributes(
					attribute.String("belfry.task", r.Task),
					attribute.String("belfry.job", r.JobID),
					attribute.String("belfry.key", r.Key),
					attribute.String("belfry.due", r.Due.Format(time.RFC3339Nano)),
					attribute.Int("belfry.attempt", r.Attempt),
					attribute.Int("belfry.shard", r.Shard),
					attribute.Int("belfry.shards", r.Shards),
				))
			returned := false
			defer span.End() // the SDK records a panic that passes through
			defer func() {
				if !returned {
					span.SetStatus(codes.Error, "panic")
				}
			}()
			err := next(ctx, r)
			returned = true
			if v, ok := errors.AsType[*engine.Verdict](err); ok && v.Declined {
				span.SetAttributes(attribute.Bool("belfry.declined", true))
			} else if err != nil {
				span.RecordError(err)
				span.SetStatus(codes.Error, err.Error())
			}
			return err
		}
	}
}
