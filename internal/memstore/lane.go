package memstore

import "github.com/belfry/belfry/internal/store"

// lane is a binary heap of a lane's unowned rows. Times sit in the heap itself,
// so that sifting touches no rows; container/heap would cost a call for each step.
type lane struct {
	name string
	size int // rows, owned ones too
	heap []slot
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
	if e.at < 0 {
		e.at, l.heap = len(l.heap), append(l.heap, slot{})
	}
	l.sift(e.at, slot{e.Wake, e})
}

func (l *lane) remove(e *entry) {
	at, n := e.at, len(l.heap)-1
	if at < 0 {
		return
	}
	last := l.heap[n]
	l.heap[n], l.heap, e.at = slot{}, l.heap[:n], -1
	if at < n {
		l.sift(at, last)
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
