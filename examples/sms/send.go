package main

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/aliyun"
	"github.com/belfry/belfry/tasks"
)

const (
	callsAtOnce = 8
	maxTries    = 12 // the waits between them double, and add up to about half an hour
)

var (
	timer = belfry.NewTask[string]("timer") // its argument is the message's id
	poll  = belfry.NewTask[struct{}]("poll")
)

// handle sets up both ways to find the messages that are due.
func (o outbox) handle() error {
	timer.Concurrency = callsAtOnce

	// (a) A timer for each message, which setTimer writes with the row.
	timer.Handle(o.s, func(ctx context.Context, r *belfry.Run[string]) error {
		return o.send(ctx, r.Args, r.Due)
	})

	// (b) One job that looks for them.
	poll.Handle(o.s, tasks.Dataflow[struct{}, message]{
		Fetch: func(ctx context.Context, r *belfry.Run[struct{}], after message) ([]message, error) {
			return o.due(ctx, r.Due, after.ID)
		},
		Key: func(m message) string { return m.ID },
		Process: func(ctx context.Context, r *belfry.Run[struct{}], m message) error {
			return o.send(ctx, m.ID, r.Due)
		},
		Repeat:      true,
		Concurrency: callsAtOnce,
	}.Run)
	return o.s.Declare(poll.Job("poll", belfry.Every(2*time.Second), struct{}{}))
}

// setTimer replaces an unsent message's timer. It commits with the row, or not at all.
func (o outbox) setTimer(ctx context.Context, tx *sql.Tx, m message) error {
	if m.Type != ownTimer || m.State != unsent {
		return nil
	}
	return o.s.In(tx).Put(ctx, timer.Job("sms/"+m.ID, belfry.At(m.At), m.ID))
}

// send sends a message, unless it has been sent, cancelled or moved past due.
// Aliyun cannot tell a repeat from a new message, so the row is marked before
// the call, and a call that may have worked is never made again.
func (o outbox) send(ctx context.Context, id string, due time.Time) error {
	ctx = context.WithoutCancel(ctx) // stopping halfway would leave the message's fate unknown
	m, err := o.claim(ctx, id, due)
	if err != nil || m.State != sending {
		return err
	}

	sendErr := o.provider.Send(ctx, m.ID, m.To, m.Text)
	switch later := errors.Is(sendErr, aliyun.ErrTryLater); {
	case sendErr == nil:
		m.State = sent
	case later && m.Tries < maxTries:
		m.State, m.At = unsent, time.Now().Add(time.Second<<(m.Tries-1))
	case later || errors.Is(sendErr, aliyun.ErrRefused):
		m.State = failed
	default:
		m.State = unknown
	}
	if m.Error = ""; sendErr != nil {
		m.Error = sendErr.Error()
	}
	if err := o.settle(ctx, m); err != nil {
		return err
	}
	return belfry.Permanent(sendErr) // for the history: the row says what comes next
}

// turn is the switch for all sending, on every server. It holds across restarts.
func (o outbox) turn(ctx context.Context, on bool) error {
	if on {
		return errors.Join(o.s.ResumeTask(ctx, timer.Name()), o.s.ResumeTask(ctx, poll.Name()))
	}
	return errors.Join(o.s.PauseTask(ctx, timer.Name()), o.s.PauseTask(ctx, poll.Name()), o.s.Stop(ctx, "poll"))
}
