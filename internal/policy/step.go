package policy

import (
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/store"
)

// Step is what the rules know of the world during one transaction, and collects
// what they want written.
type Step struct {
	Now       int64
	Version   int64 // of every row written, and the incarnation of every job born
	Node      Peer  // that takes this step
	Calendars map[string]*calendar.Days
	store.Batch
}

// Peer is a node.
type Peer struct {
	ID   int64
	Name string
}

// Save adds j to the batch.
func (s *Step) Save(j *Job) {
	if j.gone {
		s.Delete = append(s.Delete, j.Row)
		return
	}
	j.Version = s.Version
	j.seal(s.Now)
	if j.redefined {
		s.Replace = append(s.Replace, j.Row)
	} else {
		s.Update = append(s.Update, j.Row)
	}
}
