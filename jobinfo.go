package belfry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"iter"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

// JobInfo is a job and how it stands. In JSON the two are one object.
type JobInfo struct {
	Job
	JobStatus
}

// JobStatus is how a job stands.
type JobStatus struct {
	// State is "scheduled", "running", "retrying", "paused", or "idle" if it has no next time.
	State string `json:"state"`
	// Next is the next due time, or the time of the retry; zero if there is none.
	Next time.Time `json:"next,omitzero"`
	// Problem says why the job cannot run as it should, or is empty.
	Problem string `json:"problem,omitempty"`
	// Failing is how many due times in a row have failed.
	Failing int `json:"failing,omitempty"`
	// Source names what declares the job, if anything does.
	Source string `json:"source,omitempty"`
	// Edited names the fields that differ from Declared, which is what the source
	// says. Both are empty if nothing differs.
	Edited   []string `json:"edited,omitempty"`
	Declared *Job     `json:"declared,omitempty"`
}

// MarshalJSON writes the job's fields and its status side by side.
func (i JobInfo) MarshalJSON() ([]byte, error) {
	job, err := i.Job.MarshalJSON()
	if err != nil {
		return nil, err
	}
	status, err := jsonv2.Marshal(i.JobStatus, unescaped)
	if err != nil || len(job) == len("{}") {
		return status, err
	}
	return append(append(job[:len(job)-1], ','), status[1:]...), nil
}

// UnmarshalJSON undoes MarshalJSON.
func (i *JobInfo) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, name := range statusFields {
		delete(fields, name)
	}
	if err := json.Unmarshal(data, &i.JobStatus); err != nil {
		return err
	}
	return i.setFields(fields)
}

// Revision is a short text that changes whenever a field of the job does. Compare
// it inside Update to refuse an edit that was made to an older job.
func (j Job) Revision() string {
	// Marshal escapes for HTML, so a trip through JSON is no change. Bad Args have the revision of no job.
	text, _ := json.Marshal(j)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

func (s *Scheduler) jobInfo(st engine.Status) JobInfo {
	def := st.Def()
	info := JobInfo{jobOf(s.e, st.ID, def), JobStatus{
		State: st.State, Next: st.Next, Problem: st.Problem, Failing: st.St.Failing, Source: def.Source,
	}}
	if declared := st.St.Declared; declared != nil {
		info.Edited, info.Declared = policy.Diff(def, *declared), new(jobOf(s.e, st.ID, *declared))
	}
	return info
}

// Get returns one job, or ErrNotFound.
func (s *Scheduler) Get(ctx context.Context, id string) (JobInfo, error) {
	st, err := s.e.Get(ctx, id)
	if err != nil {
		return JobInfo{}, err
	}
	return s.jobInfo(st), nil
}

// maxAhead bounds a look into the future.
const maxAhead = 10_000

func ahead(n int) int { return min(max(n, 0), maxAhead) }

// NextTimes returns up to n of a job's next due times, on its calendar and in its
// zone. Here, in Upcoming and in Preview, an n over 10,000 counts as 10,000.
func (s *Scheduler) NextTimes(ctx context.Context, id string, n int) ([]time.Time, error) {
	st, err := s.e.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return st.Upcoming(ahead(n)), nil
}

// JobFilter selects jobs. The zero value selects all.
type JobFilter struct {
	Task   string
	Source string
	// Search is a part of the id, in any ASCII case.
	Search string
	// After lists only greater ids. Give the last id of a page to get the next.
	After string
	// Only is one of "recurring", "one-off", "running", "late" (by over ten
	// seconds), "paused", "failing", "problem" and "edited".
	Only string
}

// Jobs lists jobs by id, reading a page at a time. An error ends the sequence.
func (s *Scheduler) Jobs(ctx context.Context, f JobFilter) iter.Seq2[JobInfo, error] {
	return convert(s.e.Jobs(ctx, engine.JobFilter(f)), s.jobInfo)
}

// Upcoming returns the n jobs that are next to run, soonest first.
func (s *Scheduler) Upcoming(ctx context.Context, n int) ([]JobInfo, error) {
	list, err := s.e.Upcoming(ctx, ahead(n))
	infos := make([]JobInfo, len(list))
	for i, st := range list {
		infos[i] = s.jobInfo(st)
	}
	return infos, err
}

func convert[From, To any](seq iter.Seq2[From, error], fn func(From) To) iter.Seq2[To, error] {
	return func(yield func(To, error) bool) {
		for from, err := range seq {
			var to To
			if err == nil {
				to = fn(from)
			}
			if !yield(to, err) {
				return
			}
		}
	}
}
