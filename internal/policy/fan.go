package policy

import (
	"fmt"
	"slices"
	"strconv"
)

// Fan is the state of a job whose runs have rows of their own, its parts.
type Fan struct {
	Open   int   `json:"open"`
	Shards int   `json:"shards,omitempty"`
	Failed []int `json:"failed,omitempty"` // shards that ended without success
	// Outcome is the worst state that a part has ended in.
	Outcome string `json:"outcome,omitempty"`
	Began   int64  `json:"began"`
	Ended   int64  `json:"ended,omitempty"` // of the last attempt so far
	Hook    bool   `json:"hook,omitempty"`  // one more part follows the shards
	// Loose parts each have a due time of their own, as overlap: allow asks.
	Loose     bool `json:"loose,omitempty"`
	Replacing bool `json:"replacing,omitempty"`
}

// Part is the state of a row that runs on behalf of a job.
type Part struct {
	Shard  int    `json:"shard,omitempty"`
	Shards int    `json:"shards,omitempty"`
	Node   int64  `json:"node,omitempty"` // that gets it, for as long as it takes work
	Only   string `json:"only,omitempty"` // the name of the one node that may run it
	Hook   bool   `json:"hook,omitempty"`
	Failed []int  `json:"failed,omitempty"` // for the hook
}

func (j *Job) isHook() bool { return j.St.Part != nil && j.St.Part.Hook }

// Family is a job with its parts.
type Family struct {
	Job
	Parts []Job
}

// SaveAll adds f to the batch.
func (s *Step) SaveAll(f *Family) {
	s.Save(&f.Job)
	for i := range f.Parts {
		s.Save(&f.Parts[i])
	}
}

// Spread makes the parts of the occurrence that Begin chose. Peers are the nodes
// that can run it, in an order that all nodes agree on.
func (s *Step) Spread(j *Job, peers []Peer, hook bool) {
	p, cur := j.Plan, *j.detach()
	if j.St.Fan == nil {
		j.St.Fan = &Fan{Began: s.Now, Loose: p.loose()}
	}
	switch fan := j.St.Fan; {
	case p.Broadcast:
		fan.Shards, fan.Hook = len(peers), hook
		for i, peer := range peers {
			s.addPart(j, cur, Part{Shard: i, Shards: fan.Shards, Node: peer.ID, Only: peer.Name})
		}
	case p.Sharded():
		fan.Shards, fan.Hook = p.Shards, hook
		first := int(Hash(0, j.ID) % uint64(len(peers)))
		for i := range p.Shards {
			s.addPart(j, cur, Part{Shard: i, Shards: fan.Shards, Node: peers[(first+i)%len(peers)].ID})
		}
	default:
		s.addPart(j, cur, Part{})
		if fan.Loose {
			j.St.Current = Occurrence{}
		}
	}
	s.Save(j)
}

func (s *Step) addPart(j *Job, cur Occurrence, part Part) {
	id := j.ID + sep + strconv.FormatInt(s.Version, 36) + fmt.Sprintf(".%04d", part.Shard)
	// A part's Due is the job's next time, which its retries yield to.
	child := Job{ID: id, Born: j.Born, Due: j.NextDue(), Args: j.Args, Version: s.Version, Plan: j.Plan}
	cur.Leads, cur.RetryAt, cur.Yields, cur.Forced = false, s.Now, false, cur.Forced || part.Hook
	child.St = State{Current: cur, Part: &part, Trace: j.St.Trace, Versions: j.St.Versions}
	child.seal(s.Now)
	s.Insert = append(s.Insert, child.Row)
	j.St.Fan.Open++
}

// partEnded tells a job that one of its parts has ended. The last closes the due time.
func (s *Step) partEnded(j, part *Job, r *Result) {
	fan := j.St.Fan
	if fan == nil {
		return
	}
	if r.Kind != Dropped {
		fan.Ended = max(fan.Ended, r.Ended)
	}
	if fan.Loose {
		j.score(r.State)
	} else if r.State != Succeeded {
		fan.Failed = append(fan.Failed, part.St.Part.Shard)
		if part.St.Failing > 0 {
			fan.Outcome = Failed
		} else if fan.Outcome == "" {
			fan.Outcome = r.State
		}
	}
	if fan.Open--; fan.Open > 0 {
		return
	}
	if fan.Hook && !j.Hidden() && !j.St.Current.Replaced {
		fan.Hook = false
		slices.Sort(fan.Failed)
		s.addPart(j, j.St.Current, Part{Shard: -1, Shards: fan.Shards, Hook: true, Failed: fan.Failed})
		return
	}
	held := j.Busy()
	j.St.Fan = nil
	if held {
		s.overlap(j, fan.Began, fan.Ended)
	}
	if fan.Loose {
		j.gone = j.St.Cancelled
		return
	}
	last := Last{Due: j.St.Current.Due, Started: fan.Began, Ended: s.Now}
	if fan.Outcome == "" {
		fan.Outcome = Succeeded
	} else {
		last.Error = fmt.Sprintf("shards %v did not succeed", fan.Failed)
	}
	j.end(fan.Outcome, last)
}

// Displace interrupts a job's parts because its next run has come.
func (s *Step) Displace(f *Family) {
	f.St.Fan.Replacing = true
	s.interrupt(f, "replaced by the next run")
	s.SaveAll(f)
}

// all yields the job and then its parts.
func (f *Family) all(yield func(*Job) bool) {
	for i, ok := 0, yield(&f.Job); ok && i < len(f.Parts); i++ {
		ok = yield(&f.Parts[i])
	}
}
