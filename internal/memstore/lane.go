package memstore

import "github.com/belfry/belfry/internal/store"

// lane is a binary heap of a lane's unowned rows. Times sit in the heap itself,
// so that sifting touches no rows; container/heap would cost a call for each step.
// Rows that are put one after another for the same time, as cron jobs are, share a
// slot as a chain, and come out in that order without any sifting.
type lane struct {
	name string
	size int // rows, owned ones too
	heap []slot
	tail *entry // of the chain that was added to last
}

type slot struct {
	wake  int64
	entry *entry
}

func (l *lane) head() store.Cursor {
	if l == nil || len(l.heap) == 0 {
		return store.Cursor{Wake: store.Never}
	}
	return store.Cursor{Wake: l.heap[0].wake}
}

// put adds e, or moves it to its new time.
func (l *lane) put(e *entry) {
	l.remove(e)
	if t := l.tail; t != nil && t.Wake == e.Wake {
		t.next, e.prev = e, t
	} else {
		l.heap = append(l.heap, slot{})
		l.sift(len(l.heap)-1, slot{e.Wake, e})
	}
	l.tail = e
}

// remove takes e out, if it is in.
func (l *lane) remove(e *entry) {
	at, prev, next := e.at, e.prev, e.next
	e.at, e.prev, e.next = -1, nil, nil
	if l.tail == e {
		l.tail = prev
	}
	if next != nil {
		next.prev = prev
	}
	switch n := len(l.heap) - 1; {
	case prev != nil:
		prev.next = next
	case next != nil:
		l.heap[at].entry, next.at = next, at
	case at >= 0:
		last := l.heap[n]
		l.heap[n], l.heap = slot{}, l.heap[:n]
		if at < n {
			l.sift(at, last)
		}
	}
}

// sift settles s, starting from the hole at i.
func (l *lane) sift(i int, s slot) {
	h := l.heap
	move := func(from int) {
		h[i] = h[from]
		h[i].entry.at, i = i, from
	}
	for i > 0 && h[(i-1)/2].wake > s.wake {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].wake < h[child].wake {
			child++
		}
		if h[child].wake >= s.wake {
			break
		}
		move(child)
	}
	h[i], s.entry.at = s, i
}

// pop takes out the earliest entry if it wakes by until.
func (l *lane) pop(until int64) *entry {
	if l == nil || len(l.heap) == 0 || l.heap[0].wake > until {
		return nil
	}
	e := l.heap[0].entry
	l.remove(e)
	return e
}
