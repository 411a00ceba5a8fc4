package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/policy"
)

const maxCount = 1_000_000

func nextCommand() *cobra.Command {
	var (
		zone, from, describe string
		count                int
	)
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Print the next times of a schedule",
		Example: `  belfry next "0 9 * * MON-FRI"
  belfry next "quartz:0 15 10 ? * 6L" --zone Asia/Shanghai --count 3 --describe
  belfry next "@every 90m" --from 2027-03-01T09:00:00Z`,
		Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if count < 0 || count > maxCount {
				return fmt.Errorf("--count: %d is outside 0-%d", count, maxCount)
			}
			t, err := startTime(from, cmp.Or(zone, policy.OwnZone(args[0])))
			if err != nil {
				return err
			}
			when, err := policy.ParseSchedule(args[0], t.Location())
			if err != nil {
				return err
			}
			if describe != "" && when.Kind == policy.Cron {
				cmd.PrintErrln(when.Expr.Describe(describe))
			}
			for i := range count {
				if t = after(when, t); t.IsZero() {
					cmd.PrintErrln(whyNoMore(when.Kind, i))
					break
				}
				fmt.Fprintln(cmd.OutOrStdout(), t.Format(time.RFC3339Nano))
				if when.Kind == policy.Once {
					break
				}
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&zone, "zone", "", "time `zone` (default: the expression's, or this machine's)")
	f.StringVar(&from, "from", "", "list times after this RFC 3339 `time` (default: now)")
	f.IntVar(&count, "count", 5, "how many times")
	f.StringVar(&describe, "describe", "", "also put a cron in words on stderr, in the `language` en or zh")
	f.Lookup("describe").NoOptDefVal = "en"
	return cmd
}

func startTime(from, zone string) (t time.Time, err error) {
	loc := time.Local
	if zone != "" {
		if loc, err = cron.LoadZone(zone); err != nil {
			return t, fmt.Errorf("--zone: %w", err)
		}
	}
	if from == "" {
		return time.Now().Truncate(time.Second).In(loc), nil
	}
	if t, err = policy.ParseTime(from); err != nil {
		return t, fmt.Errorf("--from: %w", err)
	}
	return policy.InZone(t, loc).In(loc), nil
}

// after returns the time that follows t, or the zero time. A run is taken to be instant.
func after(when policy.Schedule, t time.Time) time.Time {
	switch {
	case when.Kind == policy.Cron:
		return when.Expr.Next(t)
	case when.Kind == policy.Manual || when.Kind == policy.Trigger:
		return time.Time{}
	case when.At != 0:
		return policy.Time(when.At, t.Location())
	}
	return t.Add(when.Period)
}

func whyNoMore(kind policy.Kind, printed int) string {
	switch {
	case kind == policy.Manual:
		return "it runs only when asked"
	case kind == policy.Trigger:
		return "its times come from the program that has the trigger"
	case printed == 0:
		return "it never fires after that time"
	}
	return "it fires no more after that"
}
