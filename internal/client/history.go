package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry"
)

const historyLimit = 50

func (c *client) runs() *cobra.Command {
	return listing[belfry.RunInfo]{
		path: "runs", key: "runs", paged: true, limit: historyLimit,
		filters: map[string]string{
			"job": "only runs of this job", "task": "only runs of this task",
			"state": "running, succeeded, failed, interrupted, lost, skipped, missed or expired",
		},
		header: "JOB STATE DUE TOOK NODE ATTEMPT KEY ERROR",
		row:    runRow,
	}.under(c, &cobra.Command{
		Use: "runs", Short: "List runs, newest first, and read their logs",
		Example: `  belfry runs --state failed
  belfry runs --job backup
  belfry runs show backup`,
	}, c.showRun())
}

func runRow(r belfry.RunInfo) []string {
	state, took, attempt := string(r.State), "", ""
	if r.Count > 1 {
		state += fmt.Sprintf(" (%d times)", r.Count)
	}
	if !r.Started.IsZero() && !r.Ended.IsZero() {
		took = r.Ended.Sub(r.Started).Round(time.Millisecond).String()
	}
	if r.Attempt > 0 {
		attempt = strconv.Itoa(r.Attempt)
	}
	return []string{r.Job, state, clock(r.Due), took, r.Node, attempt, r.Key, brief(r.Error)}
}

func (c *client) showRun() *cobra.Command {
	var attempt string
	cmd := &cobra.Command{
		Use: "show JOB [KEY]", Aliases: []string{"get"}, Short: "Show a run and its log; without a key, the job's latest",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: c.completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				key, err := c.latestKey(cmd, args[0])
				if err != nil {
					return err
				}
				args = append(args, key)
			}
			r := get("jobs", args[0], "runs", args[1])
			r.query = url.Values{"attempt": {attempt}}
			return c.show(cmd, r, writeFields)
		},
	}
	cmd.Flags().StringVar(&attempt, "attempt", "", "the attempt's `number` (default the latest)")
	withoutVariables(cmd.Flags())
	return cmd
}

func (c *client) latestKey(cmd *cobra.Command, job string) (string, error) {
	r := get("runs")
	r.query = url.Values{"job": {job}, "limit": {"1"}}
	items, _, err := c.page(cmd.Context(), r, "runs")
	if err != nil {
		return "", err
	}
	var run belfry.RunInfo
	if len(items) == 0 || json.Unmarshal(items[0], &run) != nil {
		return "", fmt.Errorf("job %q has no runs in the history", job)
	}
	return run.Key, nil
}

// change is belfry.Change, with the jobs left as fields to compare.
type change struct {
	Time                      time.Time
	Actor, Verb, Job, Subject string
	Before, After             map[string]json.RawMessage
}

func (c *client) audit() *cobra.Command {
	return listing[change]{
		path: "audit", key: "changes", paged: true, limit: historyLimit,
		filters: map[string]string{"job": "only changes to this job"},
		header:  "TIME WHO DID TO CHANGE",
		row: func(ch change) []string {
			return []string{clock(ch.Time), ch.Actor, ch.Verb, ch.Job + ch.Subject, brief(ch.difference())}
		},
	}.command(c, &cobra.Command{
		Use: "audit", Short: "List who changed what, newest first",
		Example: "  belfry audit\n  belfry audit --job backup --json",
	})
}

func (ch change) difference() string {
	if ch.Before == nil || ch.After == nil {
		return ""
	}
	all := maps.Clone(ch.Before)
	maps.Copy(all, ch.After)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was, now := string(ch.Before[name]), string(ch.After[name]); was != now {
			parts = append(parts, fmt.Sprintf("%s: %s → %s", name, cmp.Or(was, "unset"), cmp.Or(now, "unset")))
		}
	}
	return strings.Join(parts, "; ")
}
