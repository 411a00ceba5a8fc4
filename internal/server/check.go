package server

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/secret"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/tasks"
)

// Summary is a jobs file as read, without what may hold a password.
type Summary struct {
	Jobs      []belfry.Job        `json:"jobs"`
	Tables    []tableSummary      `json:"tables,omitempty"`
	Calendars []calendar.Calendar `json:"calendars,omitempty"`
}

type tableSummary struct {
	Name    string                `json:"name,omitempty"`
	DB      string                `json:"db,omitempty"`
	Table   string                `json:"table,omitempty"`
	Query   string                `json:"query,omitempty"`
	Scan    string                `json:"scan,omitempty"`
	Classes map[string]belfry.Job `json:"classes,omitempty"`
	Off     bool                  `json:"off,omitempty"`
}

// Summarize returns what belfry check --json prints.
func Summarize(f *source.File) Summary {
	sum := Summary{Jobs: append([]belfry.Job{}, f.Jobs...), Calendars: f.Calendars}
	for _, t := range f.Tables {
		ts := tableSummary{Name: t.Name, DB: dburl.Redact(t.Database), Table: t.Table.Table, Query: t.Query, Classes: t.Classes, Off: t.Off}
		if t.Scan != 0 {
			ts.Scan = duration.Format(t.Scan)
		}
		sum.Tables = append(sum.Tables, ts)
	}
	return sum
}

// Notes lists what looks like a mistake in a valid file, once for each kind.
func Notes(f *source.File) (notes []string) {
	noted := map[string]bool{}
	for _, job := range f.Jobs {
		for _, doubt := range doubts(f, job) {
			if !noted[doubt] {
				noted[doubt], notes = true, append(notes, fmt.Sprintf("job %q: %s", job.ID, doubt))
			}
		}
	}
	return notes
}

func doubts(f *source.File, job belfry.Job) (list []string) {
	if job.Task != tasks.HTTP && job.Task != tasks.Exec {
		list = append(list, fmt.Sprintf("task %q is not http or exec, so it waits for a Go program that has it", job.Task))
	}
	if job.Calendar != "" && !slices.ContainsFunc(f.Calendars, func(c calendar.Calendar) bool { return c.Name == job.Calendar }) {
		list = append(list, fmt.Sprintf("calendar %q is not in this file, so it must be in the database", job.Calendar))
	}
	if expr, err := cron.Parse(string(job.Schedule)); err == nil && expr.Next(time.Now()).IsZero() || !job.End.IsZero() && job.End.Before(time.Now()) {
		list = append(list, "its last time has passed, so it runs only when asked")
	}
	var args tasks.ExecArgs
	if job.Task == tasks.Exec && json.Unmarshal(job.Args, &args) == nil && strings.Contains(args.Command, secret.Prefix) {
		list = append(list, `a command inherits no secret; pass it as env: {KEY: "${BELFRY_SECRET_NAME}"} and use $KEY`)
	}
	return list
}
