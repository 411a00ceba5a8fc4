package alert

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/engine"
)

// rereads are the ages at which a stretch of history is read again. Ids are
// given out before the commit, so an entry can turn up behind newer ones. The
// last age is well past the time limit of any transaction that records a run.
var rereads = []time.Duration{time.Second, 20 * time.Second, 5 * time.Minute}

// cursor meets each entry of history once, in whatever order they commit.
type cursor struct {
	High      int64     `json:"high"`
	Stretches []stretch `json:"stretches,omitempty"`
}

// stretch is the ids above Low and up to High, which may yet gain entries.
type stretch struct {
	Low   int64     `json:"low"`
	High  int64     `json:"high"`
	Found time.Time `json:"found"`
	Reads int       `json:"reads,omitempty"`
	// Seen lists the ids that were met, as varint steps down from High.
	Seen []byte `json:"seen"`
}

// history lists the entries below an id, or all for zero, newest first.
type history func(before int64) iter.Seq2[engine.Entry, error]

// advance calls visit with each entry that c has not met. After an error, c is of no use.
func (c *cursor) advance(list history, now time.Time, visit func(*engine.Entry)) error {
	for i := range c.Stretches {
		if s := &c.Stretches[i]; now.Sub(s.Found) >= rereads[s.Reads] {
			if _, err := s.read(list(s.High+1), visit); err != nil {
				return err
			}
			s.Reads++
		}
	}
	c.Stretches = slices.DeleteFunc(c.Stretches, func(s stretch) bool { return s.Reads >= len(rereads) })

	s := stretch{Low: c.High, High: math.MaxInt64, Found: now}
	newest, err := s.read(list(0), visit)
	if c.High = newest; len(s.Seen) > 0 {
		c.Stretches = append(c.Stretches, s)
	}
	return err
}

// read visits the entries of s that it has not seen, narrows an open-ended s to
// them, and returns the first id that was listed.
func (s *stretch) read(entries iter.Seq2[engine.Entry, error], visit func(*engine.Entry)) (newest int64, _ error) {
	seen := map[int64]bool{}
	for id, rest := s.High, s.Seen; len(rest) > 0; {
		step, n := binary.Uvarint(rest)
		id, rest = id-int64(step), rest[max(n, 1):]
		seen[id] = true
	}
	s.Seen = nil
	last := s.High
	for e, err := range entries {
		if err != nil {
			return 0, err
		}
		if newest = max(newest, e.ID); e.ID <= s.Low {
			break
		}
		if s.High == math.MaxInt64 {
			s.High, last = e.ID, e.ID
		}
		s.Seen, last = binary.AppendUvarint(s.Seen, uint64(last-e.ID)), e.ID
		if !seen[e.ID] {
			visit(&e)
		}
	}
	return newest, nil
}

// start puts a new cursor after the entries that ended before since.
func (c *cursor) start(list history, since time.Time) error {
	for e, err := range list(0) {
		if err != nil || e.Ended < since.UnixNano() {
			c.High = e.ID
			return err
		}
	}
	return nil
}
