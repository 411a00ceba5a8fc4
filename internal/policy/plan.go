package policy

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/belfry/belfry/cron"
)

// Plan is a Spec that has been checked and parsed. It never changes.
type Plan struct {
	Spec
	When Schedule
	Loc  *time.Location
	Lane string
	text string // Spec as stored
	err  error  // why this node cannot read a stored Spec
}

// Plans makes each Plan once, as far as a bounded cache allows.
type Plans struct {
	mu     sync.RWMutex
	bySpec map[Spec]*Plan
	byText map[string]*Plan
	zones  sync.Map
}

const maxPlans = 4096

// Draft is a Def that is fit to be stored.
type Draft struct {
	Plan *Plan
	Args string
	// For a one-off: its fixed time, or else how long to wait.
	At   int64
	Wait time.Duration
}

// Zone loads a time zone.
func (ps *Plans) Zone(name string) (*time.Location, error) {
	if loc, ok := ps.zones.Load(name); ok {
		return loc.(*time.Location), nil
	}
	loc, err := cron.LoadZone(name)
	if err != nil {
		return nil, &FieldError{Field: "zone", Err: err}
	}
	ps.zones.Store(name, loc)
	return loc, nil
}

// Draft checks d. Its zone must be set.
func (ps *Plans) Draft(d *Def) (Draft, error) {
	if err := d.checkArgs(); err != nil {
		return Draft{}, err
	}
	spec := d.Spec
	// A declared one-off keeps its text, so that declaring it again changes nothing.
	timer := spec.Source == "" && isOneOff(spec.Schedule)
	if timer {
		spec.Schedule = storedOnce
	}
	ps.mu.RLock()
	p := ps.bySpec[spec]
	ps.mu.RUnlock()
	if p == nil {
		if p = ps.compile(spec, ""); p.err != nil {
			return Draft{}, p.err
		}
	}
	when, err := p.When, p.err
	if err == nil && spec.Schedule == storedOnce {
		when, err = ParseSchedule(d.Schedule, p.Loc)
	}
	if when.At != 0 {
		when.At = max(when.At, p.Start)
	}
	return Draft{Plan: p, Args: d.Args, At: when.At, Wait: when.Period}, err
}

// stored returns the Plan of a stored Spec.
func (ps *Plans) stored(text string) *Plan {
	ps.mu.RLock()
	p := ps.byText[text]
	ps.mu.RUnlock()
	if p != nil {
		return p
	}
	var spec Spec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		return &Plan{When: Schedule{Kind: Manual}, Loc: time.UTC, text: text, err: err}
	}
	return ps.compile(spec, text)
}

func (ps *Plans) compile(spec Spec, text string) *Plan {
	p := &Plan{Spec: spec, Loc: time.UTC, text: text}
	if p.err = ps.parse(p); p.err != nil {
		p.When = Schedule{Kind: Manual}
		return p
	}
	if text == "" {
		p.text = Encode(spec)
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.bySpec == nil || len(ps.byText) >= maxPlans {
		ps.bySpec, ps.byText = map[Spec]*Plan{}, map[string]*Plan{}
	}
	ps.bySpec[spec], ps.byText[p.text] = p, p
	return p
}

func (ps *Plans) parse(p *Plan) error {
	place, err := placement(p.RunOn)
	if err != nil {
		return err
	}
	loc, err := ps.Zone(p.Zone)
	if err != nil {
		return err
	}
	p.Loc, p.When.Kind = loc, Once
	if p.Schedule != storedOnce {
		if p.When, err = ParseSchedule(p.Schedule, loc); err != nil {
			return err
		}
	}
	if own := p.When.Zone(); own != nil && own.String() != loc.String() {
		return Invalid("zone", "%s contradicts the %s in the schedule; keep one of the two", p.Zone, own)
	}
	lane := Lane{Task: p.Task, Place: place, Fans: p.fansOut()}
	if p.Homebound {
		lane.Home = p.Source
	}
	p.Lane = lane.String()
	return p.check(p.When.Kind)
}

// Encode returns v as JSON. It is for the project's own types, which cannot fail.
func Encode(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

// maxAttempts is how often one due time may fail.
func (p *Plan) maxAttempts() int {
	switch {
	case p.Attempts > 0:
		return p.Attempts
	case p.When.Kind == Once && !p.AtMostOnce:
		return 10
	}
	return 1
}

// Sharded reports whether one due time makes several runs.
func (p *Plan) Sharded() bool { return p.Shards > 1 || p.Broadcast }

// loose reports whether due times run side by side.
func (p *Plan) loose() bool { return p.onGrid() && p.Overlap == "allow" }

// skips reports whether a due time that comes during a run is dropped.
func (p *Plan) skips() bool { return p.Overlap == "" || p.Overlap == "skip" }

// fansOut reports whether runs need rows of their own, because there are several
// or because the job must wake while they last.
func (p *Plan) fansOut() bool {
	return p.Sharded() || p.onGrid() && (p.Overlap == "allow" || p.Overlap == "replace")
}
