package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/yamlfile"
)

const maxHolidayFiles = 100

type tableEntry struct {
	DB      string                     `json:"db"`
	Table   string                     `json:"table"`
	Query   string                     `json:"query"`
	Name    string                     `json:"name"`
	Scan    string                     `json:"scan"`
	Classes map[string]json.RawMessage `json:"classes"`
	Off     bool                       `json:"off"`
}

func (d *decoder) table(n *yamlfile.Node) error {
	return yamlfile.Within("tables", d.addTable(n))
}

func (d *decoder) addTable(n *yamlfile.Node) (err error) {
	var e tableEntry
	if err := n.Decode(&e); err != nil {
		return err
	}
	t := Table{Table: e.Table, Query: e.Query, Name: e.Name, Off: e.Off, Zone: d.zone, Overwrite: d.overwrite, Classes: map[string]belfry.Job{}}
	if t.Query != "" {
		t.Name = cmp.Or(t.Name, d.Name) // so that the queries of two files are two sources
	}
	if e.Scan != "" {
		if t.Scan, err = duration.Parse(e.Scan); err != nil {
			return yamlfile.Errorf(n.Field("scan").Line, "scan: %w", err)
		}
	}
	if err := t.checkSettings(); err != nil {
		return &yamlfile.Error{Line: n.LineOf(err), Err: err}
	}
	if err := checkSourceName(t.sourceName()); err != nil {
		return yamlfile.Errorf(n.Field("name").Line, "name: %w", err)
	}
	if _, err := dburl.Kind(e.DB); err != nil {
		return yamlfile.Errorf(n.Field("db").Line, "db: %w", err)
	}
	for _, f := range n.Field("classes").Value.Fields {
		if t.Classes[f.Name], err = d.class(f); err != nil {
			return yamlfile.Within("class "+f.Name, err)
		}
		if !t.Off {
			d.classes = append(d.classes, t.class(f.Name))
		}
	}
	d.Tables = append(d.Tables, FileTable{t, e.DB})
	return d.once("the source "+t.sourceName(), n.Line, "give each a name")
}

func (d *decoder) class(f yamlfile.Field) (belfry.Job, error) {
	job, err := decodeJob(f.Value)
	if err != nil {
		return job, err
	}
	sample := job
	job.ID, sample.ID = "", "sample"
	sample.Task, sample.Schedule = cmp.Or(job.Task, f.Name), cmp.Or(job.Schedule, "@daily")
	if err := withoutJob(d.checker.Check(sample)); err != nil {
		return job, &yamlfile.Error{Line: f.Value.LineOf(err), Err: err}
	}
	return job, nil
}

type calendarEntry struct {
	Name      string         `json:"name"`
	Weekdays  []string       `json:"weekdays"`
	Off       []calendar.Day `json:"off"`
	Work      []calendar.Day `json:"work"`
	Years     []int          `json:"years"`
	HolidayCN []string       `json:"holiday_cn"`
}

// calendarNodes takes calendars as a list, or as a map by name.
func calendarNodes(n *yamlfile.Node) (nodes []*yamlfile.Node) {
	if n.Kind != yamlfile.Map || !n.Field("name").Value.IsNull() {
		return n.Each()
	}
	for _, f := range n.Fields {
		named := *f.Value
		named.Fields = append(slices.Clip(named.Fields), yamlfile.Field{Name: "name", Line: f.Line, Value: &yamlfile.Node{Text: f.Name}})
		nodes = append(nodes, &named)
	}
	return nodes
}

func (d *decoder) calendar(n *yamlfile.Node) error {
	var e calendarEntry
	if err := n.Decode(&e); err != nil {
		return yamlfile.Within("calendars", err)
	}
	if e.Name == "" {
		return yamlfile.Errorf(n.Line, "calendars: name: is required")
	}
	c, err := d.holidays(e)
	if err != nil {
		return yamlfile.Errorf(n.Field("holiday_cn").Line, "calendars: holiday_cn: %w", err)
	}
	c.Weekdays, c.Off, c.Work, c.Years = e.Weekdays, append(c.Off, e.Off...), append(c.Work, e.Work...), append(c.Years, e.Years...)
	if _, err := c.Compile(); err != nil {
		return &yamlfile.Error{Line: n.Line, Err: err}
	}
	d.Calendars = append(d.Calendars, c)
	return d.once(fmt.Sprintf("calendar %q", c.Name), n.Line, "keep one")
}

func (d *decoder) holidays(e calendarEntry) (c calendar.Calendar, err error) {
	if len(e.HolidayCN) == 0 {
		return calendar.Calendar{Name: e.Name}, nil
	}
	if len(e.HolidayCN) > maxHolidayFiles {
		return c, fmt.Errorf("%d files are over the limit of %d", len(e.HolidayCN), maxHolidayFiles)
	}
	files, size := make([][]byte, len(e.HolidayCN)), 0
	for i, path := range e.HolidayCN {
		if files[i], err = d.read(d.Resolve(path)); err != nil {
			return c, err
		}
		if size += len(files[i]); size > yamlfile.MaxSize {
			return c, fmt.Errorf("the files are over the limit of %d MiB", yamlfile.MaxSize>>20)
		}
	}
	return calendar.FromHolidayCN(e.Name, files...)
}
