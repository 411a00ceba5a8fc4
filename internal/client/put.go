package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// jobFlags adds a flag for each field of a job.
func jobFlags(flags *pflag.FlagSet) {
	flags.String("task", "", "the task's name")
	flags.String("args", "", "the task's arguments, in `JSON`")
	flags.String("schedule", "", "a cron, or @every 5m, @delay 5m, @at TIME, @in 10m, @now, @manual")
	flags.String("zone", "", "an IANA name or GMT+08:00")
	flags.String("start", "", "no run is due before this `time`")
	flags.String("end", "", "no run is due after this `time`")
	flags.String("initial-delay", "", "the `duration` before the first run")
	flags.Bool("paused", false, "hold back its runs")
	flags.String("description", "", "what the job is for")
	flags.String("timeout", "", "the `duration` after which an attempt is cancelled")
	flags.Int("attempts", 0, "tries for each due time")
	flags.String("misfire", "", "when over a minute late: once, skip or all")
	flags.String("expire", "", "the lateness, as a `duration`, past which no attempt starts")
	flags.String("overlap", "", "when due while running: skip, queue, replace or allow")
	flags.Bool("at-most-once", false, "one attempt, and none after a crash")
	flags.StringSlice("run-on", nil, "node names, IP addresses or label=value")
	flags.Int("shards", 0, "runs for each due time")
	flags.String("shard-args", "", "such as 0=Beijing,1=Shanghai")
	flags.Bool("broadcast", false, "run on every node that can")
	flags.String("calendar", "", "the working days to follow")
	flags.SortFlags = false
}

// givenFields returns, by their JSON names, the fields whose flags were given.
func givenFields(flags *pflag.FlagSet) (fields map[string]any, err error) {
	known := pflag.NewFlagSet("", pflag.ContinueOnError)
	jobFlags(known)
	fields = map[string]any{}
	flags.Visit(func(f *pflag.Flag) {
		if known.Lookup(f.Name) == nil {
			return
		}
		name, text := fieldName(f.Name), f.Value.String()
		switch list, isList := f.Value.(pflag.SliceValue); {
		case isList:
			fields[name] = list.GetSlice()
		case name == "args" && !json.Valid([]byte(text)):
			err = errors.New(`--args is not JSON; write it like '{"url": "http://example.com"}', or a text like '"hello"'`)
		case name == "args" || f.Value.Type() != "string":
			fields[name] = json.RawMessage(text)
		default:
			fields[name] = text
		}
	})
	return fields, err
}

func fieldName(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// encode is json.Marshal, but leaves <, > and & in arguments as they were written.
func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return b.Bytes(), err
}

func (c *client) putJob() *cobra.Command {
	var (
		file    string
		onlyNew bool
	)
	cmd := &cobra.Command{
		Use: "put {ID | --file FILE}", Short: "Create or replace a job, or all the jobs in a file", Args: cobra.MaximumNArgs(1),
		Example: `  belfry jobs put ping --task http --schedule '@every 1m' --args '{"url": "http://127.0.0.1:8080/ping"}'
  belfry jobs put --file reminders.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			fields, err := givenFields(cmd.Flags())
			switch {
			case err != nil:
				return err
			case file != "" && len(args)+len(fields) == 0:
				return c.putFile(cmd, file, onlyNew)
			case file != "" || len(args) == 0:
				return errors.New("give either an id and the job's flags, or --file alone")
			}
			return c.sendJob(cmd, request{method: http.MethodPut, path: []string{"jobs", args[0]}, onlyNew: onlyNew}, fields)
		},
	}
	jobFlags(cmd.Flags())
	cmd.Flags().StringVarP(&file, "file", "f", "", "a job or a list of jobs in YAML or JSON, put all or none; - is standard input")
	cmd.Flags().BoolVar(&onlyNew, "new", false, "only create: fail if an id is taken")
	withoutVariables(cmd.Flags())
	return cmd
}

func (c *client) putFile(cmd *cobra.Command, path string, onlyNew bool) error {
	jobs, err := readJobs(cmd, path)
	if err != nil {
		return inFile(path, err)
	}
	r := post("jobs")
	r.onlyNew = onlyNew
	if r.body, err = encode(map[string]any{"jobs": jobs}); err != nil {
		return err
	}
	return c.show(cmd, r, func(w io.Writer, answer struct{ Count int }) { fmt.Fprintf(w, "jobs put: %d\n", answer.Count) })
}

func (c *client) editJob() *cobra.Command {
	var unset []string
	cmd := &cobra.Command{
		Use: "edit ID", Short: "Change some fields of a job", Args: cobra.ExactArgs(1),
		Example: "  belfry jobs edit backup --schedule '30 3 * * *' --timeout 1h\n  belfry jobs edit backup --unset timeout",
		RunE: func(cmd *cobra.Command, args []string) error {
			fields, err := givenFields(cmd.Flags())
			if err != nil {
				return err
			}
			for _, name := range unset {
				if fields[fieldName(name)] != nil {
					return fmt.Errorf("%q is both set and unset; choose one", name)
				}
				fields[fieldName(name)] = nil
			}
			if len(fields) == 0 {
				return errors.New("there is nothing to change; give a flag such as --schedule")
			}
			return c.sendJob(cmd, request{method: http.MethodPatch, path: []string{"jobs", args[0]}}, fields)
		},
	}
	jobFlags(cmd.Flags())
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "`fields` to put back to their defaults")
	withoutVariables(cmd.Flags())
	return cmd
}

func (c *client) sendJob(cmd *cobra.Command, r request, fields map[string]any) (err error) {
	if r.body, err = encode(fields); err != nil {
		return err
	}
	return c.show(cmd, r, writeFields)
}
