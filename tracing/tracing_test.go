package tracing_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/tracing"
)

func TestEachAttemptIsASpan(t *testing.T) {
	for name, traced := range map[string]bool{"put in a span": true, "put in none": false} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { testAttempts(t, traced) }) })
	}
}

func testAttempts(t *testing.T, traced bool) {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	cfg := belfry.Config{Logger: slog.New(slog.DiscardHandler)}
	tracing.Instrument(&cfg, provider)
	s, err := belfry.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	var inside []trace.SpanContext
	sms := belfry.NewTask[string]("sms")
	sms.Handle(s, func(ctx context.Context, _ *belfry.Run[string]) error {
		switch inside = append(inside, trace.SpanContextFromContext(ctx)); len(inside) {
		case 1:
			return belfry.Decline("not here")
		case 2:
			return errors.New("no credit")
		case 3:
			panic("boom")
		}
		return nil
	})
	request, put := provider.Tracer("test").Start(t.Context(), "request")
	putCtx := t.Context()
	if traced {
		putCtx = request
	}
	if err := s.Put(putCtx, sms.Job("sms-1", belfry.Now, "")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(request, time.Minute)
	defer cancel()
	if err := s.Run(ctx); err != nil {
		t.Fatal(err)
	}

	want := []struct {
		status sdktrace.Status
		attr   attribute.KeyValue
		events int
	}{
		{sdktrace.Status{}, attribute.Bool("belfry.declined", true), 0},
		{sdktrace.Status{Code: codes.Error, Description: "no credit"}, attribute.String("belfry.job", "sms-1"), 1},
		{sdktrace.Status{Code: codes.Error, Description: "panic"}, attribute.Int("belfry.attempt", 2), 1},
		{sdktrace.Status{}, attribute.Int("belfry.attempt", 3), 0},
	}
	got := spans.Ended()
	if len(got) != len(want) {
		t.Fatalf("%d spans, want %d", len(got), len(want))
	}
	for i, span := range got {
		if w := want[i]; span.Status() != w.status || !slices.Contains(span.Attributes(), w.attr) || len(span.Events()) != w.events {
			t.Errorf("span %d: %v, %v, %v", i, span.Status(), span.Attributes(), span.Events())
		}
		if span.Parent().IsValid() || !span.SpanContext().Equal(inside[i]) {
			t.Errorf("span %d is not a root, or not in the task's context", i)
		}
		links := span.Links()
		if traced != (len(links) == 1) || traced && !links[0].SpanContext.Equal(put.SpanContext().WithRemote(true)) {
			t.Errorf("span %d has links %v", i, links)
		}
	}
}
