package sqlstore

import (
	"context"
	"slices"
	"strconv"

	"github.com/belfry/belfry/internal/store"
)

type run = store.Run

var runs = table[run]{"belfry_runs", []column[run]{
	{name: "job", text: func(r *run) string { return r.Job }},
	{name: "task", text: func(r *run) string { return r.Task }},
	{name: "node", text: func(r *run) string { return r.Node }},
	{name: "state", text: func(r *run) string { return r.State }},
	{name: "detail", text: func(r *run) string { return r.Detail }},
	{name: "born", integer: func(r *run) int64 { return r.Born }},
	{name: "due", integer: func(r *run) int64 { return r.Due }},
	{name: "started", integer: func(r *run) int64 { return r.Started }},
	{name: "ended", integer: func(r *run) int64 { return r.Ended }},
	{name: "attempt", integer: func(r *run) int64 { return r.Attempt }},
	{name: "shard", integer: func(r *run) int64 { return r.Shard }},
	{name: "class", integer: func(r *run) int64 { return int64(r.Class) }},
}}

var events = table[store.Event]{"belfry_events", []column[store.Event]{
	{name: "ended", integer: func(e *store.Event) int64 { return e.At }},
	{name: "job", text: func(e *store.Event) string { return e.Job }},
	{name: "body", text: func(e *store.Event) string { return e.Body }},
}}

func (s *session) Started(ctx context.Context, probes []store.Probe) ([]bool, error) {
	found := map[store.Probe]bool{}
	for _, anyTime := range []bool{true, false} {
		some := slices.DeleteFunc(slices.Clone(probes), func(p store.Probe) bool { return anyTime != (p.Due == 0) })
		for chunk := range s.d.chunks(some, nil) {
			match, args := s.d.in("job", pluck(chunk, func(p *store.Probe) string { return p.Job }))
			due := "0"
			if !anyTime {
				due = "due"
			}
			err := s.query(ctx, func(sc Scanner) error {
				var p store.Probe
				err := sc.Scan(&p.Job, &p.Due)
				found[p] = true
				return err
			}, "SELECT DISTINCT job, "+due+" FROM belfry_runs WHERE "+match+" AND started <> 0", args...)
			if err != nil {
				return nil, err
			}
		}
	}
	return pluck(probes, func(p *store.Probe) bool { return found[*p] }), nil
}

// Runs implements store.Store.
func (s *Store) Runs(ctx context.Context, f store.RunFilter) (list []run, err error) {
	var w where
	w.add(f.Job != "", "job = ?", f.Job)
	w.add(f.Task != "", "task = ?", f.Task)
	w.add(f.State != "", "state = ?", f.State)
	w.add(f.Due != 0, "due = ?", f.Due)
	w.add(f.Trouble, "class > 0")
	w.add(f.Before != 0, "id < ?", f.Before)
	err = s.query(ctx, func(sc Scanner) error {
		list = append(list, run{})
		r := &list[len(list)-1]
		return sc.Scan(&r.ID, &r.Job, &r.Task, &r.Node, &r.State, &r.Detail, &r.Born, &r.Due, &r.Started, &r.Ended, &r.Attempt, &r.Shard, (*int64)(&r.Class))
	}, "SELECT id, "+Assign(runs.names(), "%s")+" FROM belfry_runs"+w.String()+" ORDER BY id DESC"+limit(f.Limit), w.args...)
	return list, err
}

// Events implements store.Store.
func (s *Store) Events(ctx context.Context, f store.EventFilter) (list []store.Event, err error) {
	var w where
	w.add(f.Job != "", "job = ?", f.Job)
	w.add(f.Before != 0, "id < ?", f.Before)
	err = s.query(ctx, func(sc Scanner) error {
		list = append(list, store.Event{})
		e := &list[len(list)-1]
		return sc.Scan(&e.ID, &e.At, &e.Job, &e.Body)
	}, "SELECT id, ended, job, body FROM belfry_events"+w.String()+" ORDER BY id DESC"+limit(f.Limit), w.args...)
	return list, err
}

// Tally implements store.Store.
func (s *Store) Tally(ctx context.Context, since, width int64) (list []store.Bucket, _ error) {
	// Ids rise with time, nearly enough, so halving finds the start without another index.
	const slack = 2000
	high, err := s.number(ctx, "SELECT MAX(id) FROM belfry_runs")
	var low int64
	for err == nil && high-low > slack {
		var ended int64
		mid := low + (high-low)/2
		if ended, err = s.number(ctx, "SELECT ended FROM belfry_runs WHERE id >= ? ORDER BY id LIMIT 1", mid); ended < since {
			low = mid
		} else {
			high = mid
		}
	}
	if err != nil {
		return nil, err
	}
	const late = "CASE WHEN attempt = 1 THEN (started - due) / 1000 ELSE 0 END"
	err = s.query(ctx, func(sc Scanner) error {
		var (
			b         store.Bucket
			sum, most float64
		)
		err := sc.Scan(&b.Start, &b.State, &b.Count, &b.Timed, &sum, &most)
		b.LateSum, b.LateMost = int64(sum), int64(most)
		list = append(list, b)
		return err
	}, "SELECT ended - (ended - "+strconv.FormatInt(since, 10)+") % "+strconv.FormatInt(width, 10)+
		", state, COUNT(*), COUNT(CASE WHEN attempt = 1 THEN 1 END), SUM("+late+"), MAX("+late+")"+
		" FROM belfry_runs WHERE id > ? AND ended >= ? GROUP BY 1, 2", low-slack, since)
	return list, err
}
