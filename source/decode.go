package source

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/spell"
	"github.com/belfry/belfry/internal/yamlfile"
	"github.com/belfry/belfry/tasks"
)

const (
	maxErrors      = 20 // listed for one file
	maxTables      = 1000
	maxCalendars   = 100
	maxSecretHosts = 1000
)

var topFields = []string{"jobs", "tables", "calendars", "alerts", "secret_hosts", "name", "zone", "overwrite"}

// decoder fills a File from its documents, and collects the faults.
type decoder struct {
	*File
	checker   *belfry.Scheduler // has the ready tasks, and never runs
	zone      string
	overwrite belfry.Overwrite
	lines     map[string]int // where each thing that must be unique was first given
	errs      []error
}

func decodeFile(f *File, docs []*yamlfile.Node) []error {
	if len(docs) == 0 {
		return []error{errors.New("the file is empty; for no jobs, write jobs: []")}
	}
	checker, err := belfry.New(belfry.Config{Zone: "UTC", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return []error{err}
	}
	tasks.Policy{}.HandleHTTP(checker)
	tasks.Policy{}.HandleExec(checker)
	d := &decoder{File: f, checker: checker, lines: map[string]int{}}
	var jobs, tables, calendars, hosts []*yamlfile.Node
	for _, doc := range docs {
		d.settings(doc)
		jobs = append(append(jobs, doc.Items...), doc.Field("jobs").Value.Each()...) // a document may be just the list
		tables = append(tables, doc.Field("tables").Value.Each()...)
		calendars = append(calendars, calendarNodes(doc.Field("calendars").Value)...)
		hosts = append(hosts, doc.Field("secret_hosts").Value.Each()...)
	}
	d.each("jobs", jobs, engine.MaxJobs, d.job)
	d.each("tables", tables, maxTables, d.table)
	d.each("calendars", calendars, maxCalendars, d.calendar)
	d.each("secret hosts", hosts, maxSecretHosts, d.secretHost)
	return d.errs
}

func (d *decoder) fail(err error) {
	if err != nil && len(d.errs) < maxErrors {
		d.errs = append(d.errs, err)
	}
}

func (d *decoder) each(what string, nodes []*yamlfile.Node, limit int, decode func(*yamlfile.Node) error) {
	if len(nodes) > limit {
		d.fail(yamlfile.Errorf(nodes[limit].Line, "the file is over the limit of %d %s", limit, what))
		return
	}
	for _, n := range nodes {
		if len(d.errs) < maxErrors {
			d.fail(decode(n))
		}
	}
}

// once refuses the second mention of what.
func (d *decoder) once(what string, line int, cure string) error {
	if first, twice := d.lines[what]; twice {
		return yamlfile.Errorf(line, "%s is already on line %d; %s", what, first, cure)
	}
	d.lines[what] = line
	return nil
}

// settings reads what holds for the whole file, in whichever document it is.
func (d *decoder) settings(doc *yamlfile.Node) {
	if doc.Kind == yamlfile.Scalar {
		d.fail(yamlfile.Errorf(doc.Line, "this is not a jobs file, which starts with jobs: and a list; for a crontab, use belfry import crontab"))
	}
	for _, f := range doc.Fields {
		if len(d.errs) == maxErrors {
			return
		}
		if err := d.setting(f); err != nil {
			if _, placed := errors.AsType[*yamlfile.Error](err); !placed {
				err = &yamlfile.Error{Line: f.Value.LineOf(err), Err: err}
			}
			d.fail(yamlfile.Within(f.Name, err))
		}
	}
}

func (d *decoder) setting(f yamlfile.Field) error {
	into, isSetting := map[string]any{"name": &d.Name, "zone": &d.zone, "overwrite": &d.overwrite, "alerts": &d.Alerts}[f.Name]
	if !isSetting {
		// A misspelt "jobs" that holds an anchor must not pass for a place to keep anchors.
		keepsAnchors := f.Value.Anchored && !slices.ContainsFunc(f.Value.Items, func(n *yamlfile.Node) bool { return !n.Field("id").Value.IsNull() })
		if slices.Contains(topFields, f.Name) || strings.HasPrefix(f.Name, "x-") || keepsAnchors {
			return nil
		}
		return &yamlfile.Error{Line: f.Line, Err: spell.Unknown(f.Name, topFields)}
	}
	if err := cmp.Or(d.once(f.Name, f.Line, "it holds for all documents, so give it once"), f.Value.Decode(into)); err != nil {
		return err
	}
	switch {
	case f.Name == "name":
		return checkSourceName(d.Name)
	case f.Name == "alerts":
		return d.Alerts.Check()
	case f.Name == "zone" && d.zone != "":
		_, err := cron.LoadZone(d.zone)
		return err
	case f.Name == "overwrite" && !slices.Contains([]belfry.Overwrite{"", belfry.OverwriteAlways, belfry.OverwriteNever}, d.overwrite):
		return fmt.Errorf("%.40q is not always or never", d.overwrite)
	}
	return nil
}

func checkSourceName(name string) error {
	const maxName = 200
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("must be 1 to %d bytes of text on one line", maxName)
	}
	return nil
}

func (d *decoder) job(n *yamlfile.Node) error {
	job, err := decodeJob(n)
	if err != nil {
		return yamlfile.Within(jobName(n), err)
	}
	job.Zone, job.Overwrite = zoneFor(job, d.zone), cmp.Or(job.Overwrite, d.overwrite)
	if err := d.checker.Check(job); err != nil {
		return &yamlfile.Error{Line: n.LineOf(withoutJob(err)), Err: err}
	}
	d.byID[job.ID], d.Jobs = len(d.Jobs), append(d.Jobs, job)
	return d.once(jobName(n), max(n.Line, n.Field("id").Line), "a duplicate id needs another name")
}

func jobName(n *yamlfile.Node) string {
	if id := n.Field("id").Value; id.Text != "" {
		return fmt.Sprintf("job %q", id.Text)
	}
	return "job"
}

// decodeJob reads args by the type of its task, if that is one of the ready ones.
func decodeJob(n *yamlfile.Node) (job belfry.Job, err error) {
	if n.Kind != yamlfile.Map {
		return job, yamlfile.Errorf(n.Line, "must be a map with id, task and schedule")
	}
	rest, shardArgs := *n, n.Field("shard_args")
	inOneLine := shardArgs.Value.Kind == yamlfile.Scalar && !shardArgs.Value.IsNull()
	rest.Fields = slices.DeleteFunc(slices.Clone(n.Fields), func(f yamlfile.Field) bool {
		return f.Name == "args" || f.Name == "shard_args" && inOneLine
	})
	if err := rest.Decode(&job); err != nil {
		if at, ok := errors.AsType[*yamlfile.Error](err); ok {
			at.Err = withoutJob(at.Err)
		}
		return job, err
	}
	if job.Schedule = belfry.Schedule(policy.Tidy(string(job.Schedule))); inOneLine {
		if job.ShardArgs, err = belfry.ParseShardArgs(shardArgs.Value.Text); err != nil {
			return job, yamlfile.Errorf(shardArgs.Line, "shard_args: %w", err)
		}
	}
	if args := n.Field("args").Value; !args.IsNull() {
		types := map[string]reflect.Type{tasks.HTTP: reflect.TypeFor[tasks.HTTPArgs](), tasks.Exec: reflect.TypeFor[tasks.ExecArgs]()}
		job.Args, err = args.JSON(types[job.Task])
	}
	return job, yamlfile.Within("args", err)
}

func (d *decoder) secretHost(n *yamlfile.Node) error {
	if u, err := url.Parse("//" + n.Text); err != nil || u.Host != n.Text || u.Hostname() == "" || strings.Contains(n.Text, "*") {
		return yamlfile.Errorf(n.Line, "secret_hosts: give a host, such as api.example.com or 10.0.0.5:8080, without a scheme, path or wildcard")
	}
	d.SecretHosts = append(d.SecretHosts, n.Text)
	return nil
}
