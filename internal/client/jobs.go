package client

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry"
)

func (c *client) jobs() *cobra.Command {
	action := func(name, short, done string) *cobra.Command {
		return c.verb(name+" ID", short, done, func(id string) request { return post("jobs", id, name) })
	}
	commands := []*cobra.Command{
		c.getJob(), c.putJob(), c.editJob(), c.cancelJob(),
		action("pause", "Hold back a job's future runs", "paused"),
		action("resume", "Let a paused job go on from now", "resumed"),
		action("run", "Run a job now, besides its schedule", "asked to run"),
		action("stop", "Interrupt a job's runs, and keep its schedule", "stopped"),
		action("reset", "Drop the edits to a declared job", "reset to what its source says"),
	}
	for _, cmd := range commands {
		cmd.ValidArgsFunction = c.completeJob
	}
	return listing[belfry.JobInfo]{
		path: "jobs", key: "jobs", paged: true,
		filters: map[string]string{
			"task": "only jobs of this task", "source": "only jobs that this source declares", "search": "only ids that contain this",
			"only": "recurring, one-off, running, late, paused, failing, problem or edited",
		},
		header: "ID TASK SCHEDULE STATE NEXT PROBLEM",
		row: func(j belfry.JobInfo) []string {
			if j.Problem == "" && j.Failing > 0 {
				j.Problem = fmt.Sprintf("failing (%d in a row)", j.Failing)
			}
			return []string{j.ID, j.Task, string(j.Schedule), j.State, clock(j.Next), brief(j.Problem)}
		},
	}.under(c, &cobra.Command{
		Use: "jobs", Short: "List, put, edit, pause and run jobs",
		Example: `  belfry jobs
  belfry jobs --only problem
  belfry jobs edit backup --schedule '30 3 * * *'
  belfry jobs run backup`,
	}, commands...)
}

func (c *client) getJob() *cobra.Command {
	return &cobra.Command{
		Use: "get ID", Aliases: []string{"show"}, Short: "Show a job", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.show(cmd, get("jobs", args[0]), writeFields) },
	}
}

func (c *client) cancelJob() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Aliases: []string{"delete"}, Short: "Delete a job, and say whether that was in time", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.show(cmd, remove("jobs", args[0]), func(w io.Writer, answer struct{ Outcome belfry.Outcome }) {
				meaning := ""
				if answer.Outcome == belfry.Interrupted {
					meaning = "; an attempt had started and may have taken effect"
				}
				fmt.Fprintf(w, "%s: %s%s\n", plain(args[0]), plain(string(answer.Outcome)), meaning)
			})
		},
	}
}

// writeFields prints a JSON object a field to a line, in its order. A log or a stack comes last, with its lines.
func writeFields(w io.Writer, object json.RawMessage) {
	var (
		t    table
		long string
	)
	dec := json.NewDecoder(bytes.NewReader(object))
	for _, err := dec.Token(); err == nil && dec.More(); {
		name, _ := dec.Token()
		var value json.RawMessage
		err = dec.Decode(&value)
		text := string(value)
		if name != "args" {
			_ = json.Unmarshal(value, &text) // anything but a string stays JSON
		}
		if name == "log" || name == "error" && strings.Contains(text, "\n") {
			long += fmt.Sprintf("\n%s:\n%s", name, plainLines(text))
		} else {
			t.add(fmt.Sprint(name), text)
		}
	}
	t.flush(w)
	fmt.Fprint(w, long)
}
