package sqlstore

import (
	"context"
	"sync"
	"time"
)

// hints passes Notify on to this store's listeners and, coalesced and outside
// any write, to other processes.
type hints struct {
	sending sync.WaitGroup

	mu        sync.Mutex
	listeners map[*func(int64)]bool
	queued    bool // a hint waits to be sent
	busy      bool
	sent      time.Time
}

// Notify implements store.Store.
func (s *Store) Notify(from int64) {
	h := &s.hints
	h.mu.Lock()
	defer h.mu.Unlock()
	for fn := range h.listeners {
		(*fn)(from)
	}
	h.queued = true
	if s.d.Hints != nil && !h.busy {
		h.busy = true
		h.sending.Go(func() { s.sendHints(from) })
	}
}

func (s *Store) sendHints(from int64) {
	h := &s.hints
	for {
		time.Sleep(hintGap - time.Since(h.sent))
		h.mu.Lock()
		queued := h.queued
		h.queued, h.busy = false, queued
		if queued {
			h.sent = time.Now()
		}
		h.mu.Unlock()
		if !queued {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		_ = s.d.Hints.Send(ctx, s.conn, from) // a poll makes up for a lost hint
		cancel()
	}
}

// Listen implements store.Store.
func (s *Store) Listen(ctx context.Context, fn func(from int64)) {
	h := &s.hints
	h.mu.Lock()
	if h.listeners == nil {
		h.listeners = map[*func(int64)]bool{}
	}
	h.listeners[&fn] = true
	h.mu.Unlock()
	for s.d.Hints != nil && ctx.Err() == nil {
		_ = s.d.Hints.Listen(ctx, fn)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	<-ctx.Done()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.listeners, &fn)
}

// hintGap is the least time between two hints from one process.
const hintGap = 15 * time.Millisecond
