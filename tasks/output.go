package tasks

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/secret"
)

// Output is logged in rounds. Of each, only as much is kept as a run's log could hold.
const (
	outputRound = 250 * time.Millisecond
	roundHead   = 4 << 10
	roundTail   = 24 << 10
	roundLines  = 400
	maxLine     = 4 << 10
)

// output passes what a command writes to the run's log, a line a record. A
// flood costs it bounded memory and a bounded number of records a second.
type output struct {
	log     *slog.Logger
	secrets *secret.Resolver

	mu         sync.Mutex
	line       []byte // unfinished, so its secrets are not yet hidden
	head, tail []byte
	dropped    int // bytes between head and tail
	last       string
	timer      *time.Timer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.line = append(o.line, p...)
	if end := bytes.LastIndexAny(o.line, "\r\n") + 1; end > 0 {
		o.keep(o.secrets.Hide(string(o.line[:end])))
		o.line = append(o.line[:0], o.line[end:]...)
	}
	if margin := o.secrets.Longest(); len(o.line) > maxLine+margin {
		text := o.secrets.Hide(string(o.line))
		cut := max(0, len(text)-margin) // the rest may be the start of a secret
		o.keep(text[:cut])
		o.line = append(o.line[:0], text[cut:]...)
	}
	return len(p), nil
}

func (o *output) keep(text string) {
	n := min(len(text), roundHead-len(o.head))
	o.head, o.tail = append(o.head, text[:n]...), append(o.tail, text[n:]...)
	if extra := len(o.tail) - roundTail; extra > 0 {
		o.tail, o.dropped = append(o.tail[:0], o.tail[extra:]...), o.dropped+extra
	}
	if o.timer == nil {
		o.timer = time.AfterFunc(outputRound, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.flush()
		})
	}
}

func (o *output) flush() {
	text := string(o.head) + string(o.tail)
	if o.dropped > 0 {
		text = fmt.Sprintf("%s\n… %d bytes left out …\n%s", o.head, o.dropped, o.tail)
	}
	o.head, o.tail, o.dropped, o.timer = o.head[:0], o.tail[:0], 0, nil
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if extra := len(lines) - roundLines; extra > 1 {
		const first = roundLines / 8
		lines[first] = "… lines left out …"
		lines = append(lines[:first+1], lines[first+extra:]...)
	}
	for _, line := range lines {
		if o.log.Debug(line); strings.TrimSpace(line) != "" {
			o.last = line
		}
	}
}

// finish logs what is left, and returns the last line.
func (o *output) finish() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.keep(o.secrets.Hide(string(o.line)))
	o.timer.Stop()
	o.flush()
	return strings.ToValidUTF8(strings.TrimSpace(o.last), "?")
}
