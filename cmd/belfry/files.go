package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/alert"
	"github.com/belfry/belfry/internal/crontab"
	"github.com/belfry/belfry/internal/server"
	"github.com/belfry/belfry/source"
)

func checkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Validate a jobs file",
		Long:  "Validate a jobs file, without opening any database. Each fault is shown with its line.",
		Example: `  belfry check jobs.yaml
  belfry check jobs.yaml --json`,
		Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := source.ReadFile(args[0])
			if err != nil {
				return err
			}
			for _, note := range server.Notes(f) {
				cmd.PrintErrln("note:", note)
			}
			if asJSON {
				enc := json.NewEncoder(cmd.OutOrStdout())
				enc.SetIndent("", "  ")
				enc.SetEscapeHTML(false)
				return enc.Encode(server.Summarize(f))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %d job(s), %d table(s), %d calendar(s)\n", f.Path, len(f.Jobs), len(f.Tables), len(f.Calendars))
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the jobs as read")
	return cmd
}

func importCommand() *cobra.Command {
	var opts crontab.Options
	cmd := &cobra.Command{
		Use:   "crontab FILE",
		Short: "Turn a crontab into a jobs file",
		Long:  "Turn a crontab into a jobs file, on stdout. What cannot be carried over is listed on stderr. FILE may be - for stdin.",
		Example: `  crontab -l | belfry import crontab - > jobs.yaml
  belfry import crontab /etc/crontab > jobs.yaml`,
		Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readInput(args[0], crontab.MaxSize+1)
			if err != nil {
				return err
			}
			opts.System = opts.System || crontab.IsSystemPath(args[0])
			if me, err := user.Current(); err == nil && opts.User == "" {
				opts.User = me.Username
			}
			result, err := crontab.Convert(text, opts)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			for _, note := range result.Notes {
				cmd.PrintErrln(note)
			}
			_, err = cmd.OutOrStdout().Write(result.YAML)
			return err
		},
	}
	cmd.Flags().BoolVar(&opts.System, "system", false, "lines name a user, as is assumed for /etc/crontab and /etc/cron.d")
	cmd.Flags().StringVar(&opts.User, "user", "", "`account` that will run the server; other users' lines are paused (default: yours)")
	return group("import", "Convert another scheduler's jobs", cmd)
}

func readInput(path string, limit int64) (_ []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

func alertCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "test",
		Short:   "Send a test message to each alert channel of a jobs file",
		Example: "  belfry alert test --jobs jobs.yaml",
		Args:    takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path == "" {
				return errors.New("give the file that has the alerts with --jobs")
			}
			f, err := source.ReadFile(path)
			if err != nil {
				return err
			}
			if err := alert.Test(cmd.Context(), f.Alerts); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "sent to %d channel(s)\n", len(f.Alerts.Channels))
			return err
		},
	}
	cmd.Flags().StringVar(&path, "jobs", "", "jobs `file`")
	return group("alert", "Try the alert channels", cmd)
}
