package main

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/wechat"
)

// refresher keeps a valid token and ticket in Redis. It takes no lock: Belfry
// gives each run to one node, and never overlaps two.
type refresher struct {
	wechat wechat.Client
	redis  *redis.Client
}

func (f refresher) key(name string) string { return "wechat:" + f.wechat.AppID + ":" + name }

func (f refresher) declare(s *belfry.Scheduler, schedule belfry.Schedule) error {
	task := belfry.NewTask[struct{}]("refresh")
	task.Handle(s, f.refresh)
	s.HandleTrigger("half-life", f.halfLife)

	job := task.Job("wechat", schedule, struct{}{})
	job.Attempts, job.Timeout = 5, 30*time.Second
	return s.Declare(job)
}

func (f refresher) refresh(ctx context.Context, r *belfry.Run[struct{}]) error {
	// A new token dooms the old one, so fetch none that cannot be stored.
	if err := f.redis.Ping(ctx).Err(); err != nil {
		return err
	}
	token, err := f.wechat.Token(ctx)
	if wechat.Hopeless(err) {
		return belfry.Permanent(err)
	} else if err != nil {
		return err
	}
	if err := f.redis.Set(ctx, f.key("access_token"), token.Value, token.Life).Err(); err != nil {
		return err
	}
	ticket, err := f.wechat.Ticket(ctx, token.Value)
	if err != nil {
		return err
	}
	r.Log.Info("fetched a token and a ticket", "expires_in", min(token.Life, ticket.Life))
	return f.redis.Set(ctx, f.key("jsapi_ticket"), ticket.Value, ticket.Life).Err()
}

// halfLife refreshes when half of expires_in is left, which leaves time for failures.
func (f refresher) halfLife(ctx context.Context, last belfry.LastRun) time.Time {
	switch {
	case last.Due.IsZero():
		return last.Now
	case last.Error != "":
		return last.Now.Add(5 * time.Minute) // with 5 attempts each, within the quota of 2,000 a day
	}
	left := min(f.redis.PTTL(ctx, f.key("access_token")).Val(), f.redis.PTTL(ctx, f.key("jsapi_ticket")).Val())
	return last.Now.Add(max(left/2, time.Second))
}
