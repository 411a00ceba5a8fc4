package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strconv"
	"sync"

	"github.com/belfry/belfry/internal/store"
)

// A run's log keeps its beginning and its end.
const (
	logHead = 4 << 10
	logTail = 28 << 10
	logKind = "log"
)

// runLog is the bounded log of one attempt. It is its own root slog.Handler, so
// that a run which logs nothing pays for nothing.
type runLog struct {
	node    *slog.Logger
	job     string
	attempt int

	mu      sync.Mutex
	kept    []byte // the head, and then up to twice the tail
	written int
}

// Log returns a logger that writes to the run's history, and to the node's own log.
func (a *Attempt) Log() *slog.Logger { return slog.New(a.log) }

func (l *runLog) handler() slog.Handler {
	return slog.NewMultiHandler(
		slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}),
		l.node.Handler().WithAttrs([]slog.Attr{slog.String("job", l.job), slog.Int("attempt", l.attempt)}),
	)
}

func (l *runLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *runLog) Handle(ctx context.Context, r slog.Record) error { return l.handler().Handle(ctx, r) }

func (l *runLog) WithAttrs(attrs []slog.Attr) slog.Handler { return l.handler().WithAttrs(attrs) }

func (l *runLog) WithGroup(name string) slog.Handler { return l.handler().WithGroup(name) }

func (l *runLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written += len(p)
	n := min(len(p), max(0, logHead-len(l.kept)))
	if l.kept = append(append(l.kept, p[:n]...), p[max(n, len(p)-logTail):]...); len(l.kept) > logHead+2*logTail {
		l.kept = append(l.kept[:logHead], l.kept[len(l.kept)-logTail:]...)
	}
	return len(p), nil
}

func (l *runLog) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written
}

func (l *runLog) text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cut := l.written - logHead - logTail; cut > 0 {
		return fmt.Sprintf("%s\n… %d bytes left out …\n%s", l.kept[:logHead], cut, l.kept[len(l.kept)-logTail:])
	}
	return string(l.kept)
}

// logName names the document that holds the log of a claim while it runs.
func logName(r *store.Row) string {
	return strconv.FormatInt(r.Owner, 36) + "/" + strconv.FormatInt(r.Started, 36) + "/" + r.ID
}

// shareLogs stores the logs of running attempts, so that other nodes can show
// them and a crash does not lose them. Shared maps the stored ones to their sizes.
func (e *Engine) shareLogs(ctx context.Context, shared map[string]int) error {
	const maxAtOnce = 200
	var docs []store.Doc
	sizes := map[string]int{}
	for _, a := range e.attempts() {
		if size := a.log.size(); size > 0 {
			name := logName(&a.row)
			sizes[name] = shared[name]
			if size != shared[name] && len(docs) < maxAtOnce {
				sizes[name], docs = size, append(docs, store.NewDoc(logKind, name, strconv.Quote(a.log.text())))
			}
		}
	}
	for name := range shared {
		if _, running := sizes[name]; !running {
			docs = append(docs, store.Doc{Kind: logKind, Name: name})
		}
	}
	err := e.saveAll(ctx, docs)
	if err == nil {
		clear(shared)
		maps.Copy(shared, sizes)
		return nil
	}
	// They may have been stored all the same, and must then be deleted in the end.
	for name := range sizes {
		if _, known := shared[name]; !known {
			shared[name] = 0
		}
	}
	return err
}

// liveLogs returns the logs so far of claimed rows, by logName.
func (e *Engine) liveLogs(ctx context.Context, rows []store.Row) (map[string]string, error) {
	logs, names := map[string]string{}, make([]string, len(rows))
	if len(rows) == 0 {
		return logs, nil
	}
	for i := range rows {
		names[i] = logName(&rows[i])
	}
	docs, err := e.store.Docs(ctx, logKind, names...)
	for _, d := range docs {
		text, bad := strconv.Unquote(d.Value)
		logs[d.Name], err = text, errors.Join(err, bad)
	}
	for _, a := range e.attempts() {
		if a.log.size() > 0 {
			logs[logName(&a.row)] = a.log.text()
		}
	}
	return logs, err
}
