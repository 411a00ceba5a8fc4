package server

import (
	"fmt"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/duration"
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

// Notes lists what a valid file needs from elsewhere, once each. Any of it may be a typo.
func Notes(f *source.File) (notes []string) {
	noted := map[[2]string]bool{{"task", tasks.HTTP}: true, {"task", tasks.Exec}: true, {"calendar", ""}: true}
	for _, c := range f.Calendars {
		noted[[2]string{"calendar", c.Name}] = true
	}
	for _, job := range f.Jobs {
		if key := [2]string{"task", job.Task}; !noted[key] {
			noted[key], notes = true, append(notes, fmt.Sprintf("job %q: task %q is not http or exec, so it waits for a Go program that has it", job.ID, job.Task))
		}
		if key := [2]string{"calendar", job.Calendar}; !noted[key] {
			noted[key], notes = true, append(notes, fmt.Sprintf("job %q: calendar %q is not in this file, so it must be in the database", job.ID, job.Calendar))
		}
	}
	return notes
}
