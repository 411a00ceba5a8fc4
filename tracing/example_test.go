package tracing_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/tracing"
)

func Example() {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))

	var cfg belfry.Config
	tracing.Instrument(&cfg, provider)
	s, err := belfry.New(cfg)
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	sms := belfry.NewTask[string]("sms")
	sms.Handle(s, func(context.Context, *belfry.Run[string]) error { stop(); return nil })

	request, span := provider.Tracer("shop").Start(ctx, "checkout")
	if err := s.Put(request, sms.Job("order-42", belfry.Now, "Thank you")); err != nil {
		log.Fatal(err)
	}
	span.End()
	if err := s.Run(ctx); err != nil {
		log.Fatal(err)
	}

	run := spans.Ended()[1]
	fmt.Println(run.Name(), "is linked to checkout:", run.Links()[0].SpanContext.SpanID() == span.SpanContext().SpanID())
	// Output: run sms is linked to checkout: true
}
