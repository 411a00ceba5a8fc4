package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/spell"
)

// row is one row's cells by column.
type row map[string]string

// entry is what the rows with one id amount to.
type entry struct {
	job  belfry.Job
	err  error
	rows int
}

// source turns rows into jobs and problems. It fails only if the columns are wrong.
func (t Table) source(g *grid, check func(belfry.Job) error) (belfry.Source, error) {
	src := belfry.Source{Name: t.sourceName(), Problems: map[string]string{}, Homebound: needsTrust}
	read, err := t.layout(g.columns)
	if err != nil {
		return src, err
	}
	entries, r := map[string]entry{}, row{}
	for cells := range slices.Chunk(g.cells, len(g.columns)) {
		for i, column := range g.columns {
			r[column] = cells[i]
		}
		if strings.HasSuffix(r["task_class"], "DefaultScanJob") {
			continue
		}
		job, err := read(r)
		if bad := policy.CheckName("id", job.ID, policy.MaxID); bad != nil {
			src.Problems[src.Name] = fmt.Sprintf("a row makes no job: %v; the row is %.200q", bad, strings.Join(cells, ", "))
			continue
		}
		job.Zone, job.Overwrite = zoneFor(job, t.Zone), cmp.Or(job.Overwrite, t.Overwrite)
		if err == nil {
			err = check(job)
		}
		earlier := entries[job.ID]
		if earlier.rows > 0 {
			job.Paused = job.Paused && earlier.job.Paused
			err = fmt.Errorf("%d rows have this id; delete or rename all but one", earlier.rows+1)
		}
		entries[job.ID] = entry{job, err, earlier.rows + 1}
	}
	for id, e := range entries {
		if e.err == nil {
			src.Jobs = append(src.Jobs, e.job)
			continue
		}
		problem := strings.ToValidUTF8(fmt.Sprintf("its row in %s is bad: %.500s", src.Name, withoutJob(e.err)), "?")
		if e.job.Paused {
			// As a problem it would go on with its last good schedule, though it has been switched off.
			src.Jobs = append(src.Jobs, belfry.Job{ID: id, Task: "unknown", Schedule: belfry.Manual, Paused: true, Description: problem})
		} else {
			src.Problems[id] = problem
		}
	}
	return src, nil
}

// layout returns the way to read rows that have the given columns.
func (t Table) layout(columns []string) (func(row) (belfry.Job, error), error) {
	read, required := t.quartzJob, []string{"task_code", "task_conf", "task_class"}
	if !slices.Contains(columns, "task_code") {
		read, required = t.fieldJob, []string{"id", "task", "schedule"}
		known := spell.Fields(reflect.TypeFor[belfry.Job]())
		for _, column := range columns {
			if !slices.Contains(known, column) {
				return nil, fmt.Errorf("column %q: %w", column, spell.Unknown(column, known))
			}
		}
	}
	for _, column := range required {
		if !slices.Contains(columns, column) {
			return nil, fmt.Errorf("there is no column %s; name one so with AS", column)
		}
	}
	return read, nil
}

// class returns the job that rows of a class start from.
func (t Table) class(name string) belfry.Job {
	job := t.Classes[name]
	job.Task = cmp.Or(job.Task, name)
	return job
}

func (t Table) quartzJob(r row) (belfry.Job, error) {
	job := t.class(r["task_class"])
	job.ID, job.Description = r["task_code"], cmp.Or(r["task_name"], job.Description)
	conf := policy.Tidy(r["task_conf"])
	if conf != "" && conf != string(belfry.Off) && !strings.HasPrefix(conf, "@") && !hasDialect(conf) {
		conf = "quartz:" + conf
	}
	job.Schedule = cmp.Or(belfry.Schedule(conf), job.Schedule)
	switch hosts := splitList(r["task_server_ip"]); {
	case slices.ContainsFunc(hosts, isEveryServer):
		job.Broadcast = true
	case len(hosts) > 0:
		job.RunOn = hosts
	}
	status, given := r["status"]
	on, err := parseSwitch(status)
	if given && err != nil {
		return job, &belfry.FieldError{Field: "status", Err: err}
	}
	job.Paused = job.Paused || given && !on
	return job, nil
}

func hasDialect(conf string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(conf), ":")
	return prefix == "quartz" || prefix == "spring" || prefix == "unix"
}

// isEveryServer reports whether every machine has the address.
func isEveryServer(host string) bool {
	return host == "127.0.0.1" || host == "::1" || strings.EqualFold(host, "localhost")
}

func (t Table) fieldJob(r row) (belfry.Job, error) {
	job := t.class(r["task"])
	job.ID = r["id"]
	job.Paused, _ = parseSwitch(cmp.Or(r["paused"], fmt.Sprint(job.Paused))) // first, so that it holds for a bad row
	for _, list := range []string{"run_on", "shard_args"} {
		if strings.HasPrefix(r[list], "{") {
			return job, policy.Invalid(list, "%.40q looks like a PostgreSQL array; select it as to_json(column) AS %s", r[list], list)
		}
	}
	fields := map[string]any{}
	for column, text := range r {
		if text == "" || column == "task" || column == "id" {
			continue
		}
		var err error
		if fields[column], err = fieldValue(column, text); err != nil {
			fields[column] = text // for Job to refuse, in its own words
		}
	}
	patch, err := json.Marshal(fields)
	if err != nil {
		return job, err
	}
	patched := job
	if err := json.Unmarshal(patch, &patched); err != nil {
		return job, err
	}
	if text := r["args"]; text != "" {
		patched.Args = json.RawMessage(text)
	}
	return patched, nil
}

// fieldValue returns a cell as the JSON value that its field takes.
func fieldValue(column, text string) (any, error) {
	switch column {
	case "paused", "broadcast", "at_most_once":
		return parseSwitch(text)
	case "attempts", "shards":
		var n float64
		return &n, json.Unmarshal([]byte(text), &n)
	case "run_on", "shard_args":
		var list []string
		if strings.HasPrefix(text, "[") {
			return &list, json.Unmarshal([]byte(text), &list)
		} else if column == "run_on" {
			return splitList(text), nil
		}
	}
	return text, nil
}

func parseSwitch(text string) (bool, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && (n == 0 || n == 1) {
		return n == 1, nil
	}
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on":
		return true, nil
	case "false", "f", "no", "n", "off":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither on nor off; write 1 or 0", text)
}

func splitList(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;，；", r) }) {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// zoneFor returns a job's zone, given its source's. A cron that names its own keeps it.
func zoneFor(job belfry.Job, zone string) string {
	if job.Zone != "" || policy.OwnZone(string(job.Schedule)) != "" {
		return job.Zone
	}
	return zone
}

// withoutJob drops the job's id from an error that is shown beside it.
func withoutJob(err error) error {
	if fe, ok := errors.AsType[*belfry.FieldError](err); ok {
		return &belfry.FieldError{Field: fe.Field, Err: fe.Err}
	}
	return err
}
