package belfry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Config sets up a Scheduler. The zero value works, in memory.
type Config struct {
	// Store holds the jobs. Nil means this process's memory.
	Store *Store
	// App names the program, as the source of the jobs that it declares. Programs
	// that share a store need different names. The default is the main package's path.
	App string
	// Node names this process for run_on and in history. The default is the host's name.
	Node string
	// Labels describe this node for run_on.
	Labels map[string]string
	// Zone is the time zone of jobs that name none, such as "Asia/Shanghai". The
	// default is the store's zone, which is that of the first node to use it.
	Zone string
	// Workers is how many runs this node has under way at most; zero means 100.
	Workers int
	// Drain is how long runs get to finish at shutdown; zero means 20 seconds.
	Drain time.Duration
	// History bounds what is kept of past runs.
	History History

	// Schedules overrides the schedules of declared jobs, by id. "-" turns a job off.
	Schedules map[string]string
	// Exclude lists the ids of declared jobs to leave out. Run warns of an id, here
	// or in Schedules, that has not been declared.
	Exclude []string

	// Logger gets what an operator should know; nil means slog.Default().
	Logger *slog.Logger
	// Middleware wraps every task. The first is outermost.
	Middleware []Middleware
	// OnError is called on the node of each attempt that fails, by error, panic or timeout.
	// RunInfo.Retry is zero if that attempt was the last.
	OnError func(RunInfo, error)
	// OnRun is called with each entry that this node has added to history. It
	// holds up the scheduler, so it must be quick and call no verb.
	OnRun func(RunInfo)
	// Trace returns a short text to keep with the jobs of a Put or Add, such as a
	// W3C traceparent. Their runs find it in Run.Trace.
	Trace func(context.Context) string
}

// History bounds past runs by age and by count. Give all nodes the same bounds.
type History struct {
	// Age and Runs bound ordinary entries; zero means 7 days, and 1,000,000 in
	// a database or 100,000 in memory.
	Age  time.Duration
	Runs int
	// FailureAge and Failures bound failed, lost and expired runs; zero means 30
	// days and 100,000. The entry that holds a failed one-off's arguments is bound
	// by FailureAge alone.
	FailureAge time.Duration
	Failures   int
}

// fill sets c's defaults, checks it, and returns what the engine needs of it.
func (c *Config) fill() (engine.Config, error) {
	const day = 24 * time.Hour
	host, _ := os.Hostname()
	c.Node = cmp.Or(c.Node, host, "node")
	if info, ok := debug.ReadBuildInfo(); ok && c.App == "" && info.Path != "command-line-arguments" {
		c.App = info.Path
	}
	c.App = cmp.Or(c.App, filepath.Base(os.Args[0]))
	h := &c.History
	if c.Store == nil {
		h.Runs = cmp.Or(h.Runs, 100_000)
	}
	*h = History{cmp.Or(h.Age, 7*day), cmp.Or(h.Runs, 1_000_000), cmp.Or(h.FailureAge, 30*day), cmp.Or(h.Failures, 100_000)}

	errs := []error{policy.CheckName("App", c.App, policy.MaxID), checkSelector("Node", c.Node)}
	for key, value := range c.Labels {
		errs = append(errs, checkSelector("Labels", key), checkSelector("Labels", cmp.Or(value, key)))
	}
	if c.Workers < 0 || c.Drain < 0 || h.Age < 0 || h.Runs < 0 || h.FailureAge < 0 || h.Failures < 0 {
		errs = append(errs, errors.New("a negative Workers, Drain or History bound makes no sense; zero means the default"))
	}
	return engine.Config{
		App: c.App, Node: c.Node, Zone: c.Zone, Labels: maps.Clone(c.Labels),
		Workers: cmp.Or(c.Workers, 100), Drain: cmp.Or(c.Drain, 20*time.Second),
		Logger: cmp.Or(c.Logger, slog.Default()), Trace: c.Trace,
		Keep: [store.Classes]engine.Keep{
			store.Ordinary: {Age: h.Age, Count: h.Runs},
			store.Trouble:  {Age: h.FailureAge, Count: h.Failures},
			store.Kept:     {Age: h.FailureAge},
		},
	}, errors.Join(errs...)
}

// checkSelector refuses a name that run_on could not spell.
func checkSelector(field, name string) error {
	if strings.ContainsAny(name, ",=") || name != strings.TrimSpace(name) {
		return fmt.Errorf("%s: %q may not contain a comma or an equals sign, or start or end with a space", field, name)
	}
	return policy.CheckName(field, name, policy.MaxID)
}
