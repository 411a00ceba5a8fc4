package alert

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"
)

const (
	// A message waits until no news has come for lull, but no longer than gather.
	lull   = 8 * time.Second
	gather = time.Minute
	// gap parts a channel's messages. The strictest service takes 20 a minute.
	gap = 30 * time.Second
	// lease is how long a node has for an attempt before another takes over.
	lease = 3 * sendTimeout

	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
	// stale is the age at which news is no longer worth sending.
	stale = 24 * time.Hour

	maxPending = 1000
)

// outbox is what one channel has heard, and has yet to hear.
type outbox struct {
	// Since is when the channel was set up, and Wanted about when a node last had it.
	Since  time.Time `json:"since"`
	Wanted time.Time `json:"wanted"`
	// Told is when each key last went into a message.
	Told map[string]time.Time `json:"told"`

	// Pending is the next message, by key. First and Last are when it gained news.
	Pending map[string]item `json:"pending"`
	First   time.Time       `json:"first,omitzero"`
	Last    time.Time       `json:"last,omitzero"`

	// Message is on its way. Claim names the latest attempt at it, and no attempt
	// starts before Next.
	Message  *message  `json:"message,omitempty"`
	Attempts int       `json:"attempts,omitempty"`
	Claim    string    `json:"claim,omitempty"`
	Next     time.Time `json:"next,omitzero"`
}

// knows reports whether the channel has heard of it, or is about to.
func (o *outbox) knows(it item) bool {
	_, pending := o.Pending[it.key()]
	_, told := o.Told[it.key()]
	return pending || told
}

func (o *outbox) add(it item, now time.Time) {
	delete(o.Pending, recovery(it, now).key())
	if _, ok := o.Pending[it.key()]; !ok && len(o.Pending) >= maxPending {
		it = it.wider().wider()
	}
	key := it.key()
	old, again := o.Pending[key]
	o.Pending[key] = it.plus(old)
	// One job that fails on and on is no reason to wait; a task's many jobs are.
	if _, told := o.Told[key]; !told && (!again || it.Job == "") {
		if o.Last = now; o.First.IsZero() {
			o.First = now
		}
	}
}

// ripe reports whether what is pending should become a message.
func (o *outbox) ripe(repeat time.Duration, now time.Time) bool {
	if now.Sub(o.Last) < lull && now.Sub(o.First) < gather {
		return false
	}
	for key := range o.Pending {
		if at, told := o.Told[key]; !told || now.Sub(at) >= repeat {
			return true
		}
	}
	return false
}

// claim reports whether there is a message to attempt now, and if so takes the lease on it.
func (o *outbox) claim(repeat time.Duration, now time.Time) bool {
	if now.Before(o.Next) || o.Message == nil && !o.ripe(repeat, now) {
		return false
	}
	if o.Message == nil {
		o.Message = newMessage(slices.Collect(maps.Values(o.Pending)), now)
		for _, it := range o.Message.Items { // recoveries come last
			if it.Kind == recovered {
				it.Kind, it.Was = it.Was, ""
				delete(o.Told, it.key())
			} else {
				o.Told[it.key()] = now
			}
		}
		clear(o.Pending)
		o.First, o.Last, o.Attempts = time.Time{}, time.Time{}, 0
	}
	o.Attempts++
	o.Claim, o.Next = rand.Text(), now.Add(lease)
	return true
}

// sent is done with the message.
func (o *outbox) sent(now time.Time) { o.Message, o.Claim, o.Next = nil, "", now.Add(gap) }

// retry plans another attempt, after at least the wait that the channel asked for.
func (o *outbox) retry(wait time.Duration, now time.Time) {
	backoff := min(firstRetry<<min(o.Attempts-1, 10), lastRetry)
	o.Claim, o.Next = "", now.Add(max(backoff, min(wait, time.Hour)))
}
