package policy

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/store"
)

// The states of an entry in history.
const (
	Running     = "running"
	Succeeded   = "succeeded"
	Failed      = "failed"
	Interrupted = "interrupted"
	Lost        = "lost"
	Skipped     = "skipped"
	Missed      = "missed"
	Expired     = "expired"
)

// Superseded is the reason of the skipped entry that ends a due time's retries.
const Superseded = "the next run superseded its retry"

// Troubled reports whether state is one that is kept longer.
func Troubled(state string) bool { return state == Failed || state == Lost || state == Expired }

// Detail is the part of an entry that a plain success does without.
type Detail struct {
	Reason  string `json:"reason,omitempty"`
	Log     string `json:"log,omitempty"`
	Manual  bool   `json:"manual,omitempty"`
	Shards  int    `json:"shards,omitempty"`
	Count   int64  `json:"count,omitempty"` // of due times, if more than one
	Until   int64  `json:"until,omitempty"` // the last of them
	RetryAt int64  `json:"retry_at,omitempty"`
	Job     *Def   `json:"job,omitempty"` // a one-off that ended without success
}

// DetailOf decodes the detail of r.
func DetailOf(r *store.Run) (d Detail) {
	if r.Detail != "" {
		if err := json.Unmarshal([]byte(r.Detail), &d); err != nil {
			return Detail{Reason: "unreadable record: " + err.Error()}
		}
	}
	return d
}

// Key names a due time and shard of one incarnation of a job.
func Key(jobID string, born, due, shard int64, manual bool) string {
	// Jobs put together are born together; the id tells them apart.
	b := strconv.AppendUint(make([]byte, 0, 48), Hash(uint64(born), jobID), 32)
	b = strconv.AppendInt(append(b, '-'), due, 32)
	if manual {
		b = append(b, "-m"...)
	}
	if shard != 0 {
		b = strconv.AppendInt(append(b, "-s"...), shard, 10)
	}
	return string(b)
}

// DueOf returns the due time that a key names, or zero if it is no key.
func DueOf(key string) int64 {
	_, rest, _ := strings.Cut(key, "-")
	text, _, _ := strings.Cut(rest, "-")
	due, _ := strconv.ParseInt(text, 32, 64)
	return due
}

// Hash mixes seed and s, alike in every process and release.
func Hash(seed uint64, s string) uint64 {
	h := stir(seed) // first alone, or a small step in the seed would cancel one in s[0]
	for i := range len(s) {
		h = stir(h ^ uint64(s[i]))
	}
	return h
}

func stir(h uint64) uint64 {
	h *= 0x9e3779b97f4a7c15
	return h ^ h>>29
}

// Entry returns the entry for an attempt at cur, or for none if started is zero.
func (j *Job) Entry(cur *Occurrence, state string, started, ended int64, d Detail) store.Run {
	r := store.Run{Job: j.ID, Task: cur.Task, State: state, Born: cur.Born, Due: cur.Due, Started: started, Ended: ended}
	if started != 0 {
		r.Attempt = int64(cur.Attempts + 1)
	}
	if part := j.St.Part; part != nil {
		r.Job, r.Shard, d.Shards = JobID(j.ID), int64(part.Shard), part.Shards
	}
	d.Manual = cur.Manual
	if d != (Detail{}) {
		r.Detail = Encode(d)
	}
	if d.Job != nil {
		r.Class = store.Kept
	} else if Troubled(state) {
		r.Class = store.Trouble
	}
	return r
}

// pass accounts for the due times from j.Due to until, none of which will run,
// and moves j.Due past them.
func (s *Step) pass(j *Job, until int64, state, reason string) {
	n, last := j.Plan.count(j.Due, until)
	if n == 0 {
		return
	}
	d := Detail{Reason: reason}
	if n > 1 {
		d.Count, d.Until = n, last
	}
	s.Runs = append(s.Runs, j.Entry(&Occurrence{Born: j.Born, Due: j.Due, Task: j.Plan.Task}, state, 0, s.Now, d))
	if j.Plan.onGrid() {
		j.Due = j.Plan.after(last, last)
	} else {
		j.follow(Last{Due: last, Ended: s.Now})
	}
}
