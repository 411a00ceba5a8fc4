package memstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/store"
)

type rows struct {
	byID  map[string]*entry
	lanes map[string]*lane
	// slots finds an entry by its row's Ref, which is quicker than by id.
	slots []*entry
	free  []int64
	// sorted is every entry by id, made for a listing and dropped when one comes or goes.
	sorted []*entry
	popped []*entry // by Due, in this transaction
}

type entry struct {
	store.Row
	lane       *lane
	at         int    // in lane.heap, or -1 if it heads no chain
	prev, next *entry // in its chain
}

func (t *rows) find(r *store.Row) *entry {
	if i := int(r.Ref) - 1; i >= 0 && i < len(t.slots) && t.slots[i] != nil && t.slots[i].ID == r.ID {
		return t.slots[i]
	}
	return t.byID[r.ID]
}

func (t *rows) insert(r *store.Row) {
	e := &entry{Row: *r, at: -1}
	if n := len(t.free); n > 0 {
		e.Ref, t.free = t.free[n-1], t.free[:n-1]
		t.slots[e.Ref-1] = e
	} else {
		t.slots = append(t.slots, e)
		e.Ref = int64(len(t.slots))
	}
	t.byID[r.ID], t.sorted = e, nil
	t.place(e)
}

// place puts e where its row says that it belongs.
func (t *rows) place(e *entry) {
	if e.lane == nil || e.lane.name != e.Lane {
		t.unplace(e)
		if e.lane = t.lanes[e.Lane]; e.lane == nil {
			e.lane = &lane{name: e.Lane}
			t.lanes[e.Lane] = e.lane
		}
		e.lane.size++
	}
	if e.Owner != 0 {
		e.lane.remove(e)
	} else {
		e.lane.put(e)
	}
}

func (t *rows) unplace(e *entry) {
	if l := e.lane; l != nil {
		l.remove(e)
		if l.size--; l.size == 0 {
			delete(t.lanes, l.name)
		}
	}
}

func (t *rows) apply(b *store.Batch) {
	for i := range b.Insert {
		t.insert(&b.Insert[i])
	}
	for _, rows := range [][]store.Row{b.Replace, b.Update, b.Claim} {
		for i := range rows {
			e := t.find(&rows[i])
			id, ref := e.ID, e.Ref
			e.Row = rows[i]
			e.ID, e.Ref = id, ref
			t.place(e)
		}
	}
	for i := range b.Delete {
		e := t.find(&b.Delete[i])
		t.unplace(e)
		delete(t.byID, e.ID)
		t.slots[e.Ref-1], t.free, t.sorted = nil, append(t.free, e.Ref), nil
	}
}

func (t *rows) Create(_ context.Context, rows []store.Row) (existing []store.Row, _ error) {
	for i := range rows {
		if e := t.byID[rows[i].ID]; e != nil {
			existing = append(existing, e.Row)
		} else {
			t.insert(&rows[i])
		}
	}
	return existing, nil
}

func (t *rows) Lock(_ context.Context, ids []string) (found []store.Row, _ error) {
	for _, id := range ids {
		if e := t.byID[id]; e != nil {
			found = append(found, e.Row)
		}
	}
	return found, nil
}

func (t *rows) LockRange(ctx context.Context, after, below string) ([]store.Row, error) {
	return t.Rows(ctx, store.RowFilter{After: after, Below: below})
}

func (t *rows) Hold(_ context.Context, rows []store.Row) ([]store.Held, error) {
	held := make([]store.Held, len(rows))
	for i := range rows {
		if e := t.find(&rows[i]); e != nil {
			rows[i], held[i] = e.Row, store.Locked
		}
	}
	return held, nil
}

func (t *rows) Due(_ context.Context, s store.Scan, rows []store.Row) ([]store.Row, error) {
	l := t.lanes[s.Lane]
	for range s.Limit {
		e := l.pop(s.Until)
		if e == nil {
			break
		}
		rows, t.popped = append(rows, e.Row), append(t.popped, e)
	}
	return rows, nil
}

// putBack returns to their heaps the rows that were found due and then left alone.
func (t *rows) putBack() {
	for _, e := range t.popped {
		if e.at < 0 && e.prev == nil && e.Owner == 0 && t.slots[e.Ref-1] == e {
			e.lane.put(e)
		}
	}
	clear(t.popped)
	t.popped = t.popped[:0]
}

func (t *rows) Heads(_ context.Context, scans []store.Scan) ([]store.Cursor, error) {
	t.putBack()
	heads := make([]store.Cursor, len(scans))
	for i, s := range scans {
		heads[i] = t.lanes[s.Lane].head()
	}
	return heads, nil
}

func (t *rows) Rows(_ context.Context, f store.RowFilter) (found []store.Row, _ error) {
	for _, e := range t.candidates(&f) {
		if f.Limit > 0 && len(found) == f.Limit {
			break
		}
		if matches(&f, &e.Row) {
			found = append(found, e.Row)
		}
	}
	return found, nil
}

// Count implements store.Store.
func (s *Store) Count(_ context.Context, f store.RowFilter) (n int, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.slots {
		if e != nil && matches(&f, &e.Row) {
			n++
		}
	}
	return min(n, cmp.Or(f.Limit, n)), nil
}

func byID(a, b *entry) int { return strings.Compare(a.ID, b.ID) }

// candidates returns at least the entries that match f, in f's order.
func (t *rows) candidates(f *store.RowFilter) (list []*entry) {
	switch {
	case f.ID != "":
		if e := t.byID[f.ID]; e != nil {
			list = append(list, e)
		}
		return list
	case t.sorted == nil && (f.Below != "" || f.Owned || f.AnyMark != 0) || f.ByWake:
		// Few rows match these, so sorting them all is not worth it.
		for _, e := range t.slots {
			if e != nil && matches(f, &e.Row) {
				list = append(list, e)
			}
		}
		slices.SortFunc(list, byID)
		if f.ByWake {
			slices.SortStableFunc(list, func(a, b *entry) int { return cmp.Compare(a.Wake, b.Wake) })
		}
		return list
	case t.sorted == nil:
		t.sorted = slices.DeleteFunc(slices.Clone(t.slots), func(e *entry) bool { return e == nil })
		slices.SortFunc(t.sorted, byID)
	}
	from, _ := slices.BinarySearchFunc(t.sorted, f.After, func(e *entry, id string) int { return strings.Compare(e.ID, id) })
	return t.sorted[from:]
}

func matches(f *store.RowFilter, r *store.Row) bool {
	return (!f.Owned || r.Owner != 0) && (!f.Unowned || r.Owner == 0) &&
		(f.AnyMark == 0 || r.Mark&f.AnyMark != 0) && r.Mark&f.NoMark == 0 &&
		(f.WakeBy == 0 || r.Wake <= f.WakeBy) &&
		(f.ID == "" || r.ID == f.ID) && r.ID > f.After && (f.Below == "" || r.ID < f.Below) &&
		(f.Lane == "" || r.Lane == f.Lane) && r.Lane >= f.LaneFrom && (f.LaneBelow == "" || r.Lane < f.LaneBelow) &&
		!slices.Contains(f.NotOwners, r.Owner) &&
		(f.Contains == "" || strings.Contains(strings.ToLower(r.ID), strings.ToLower(f.Contains)))
}
