package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belfry/belfry/internal/duration"
)

// envName returns the variable that stands for a flag, or "". A flag that gives
// a job's field has none, lest a server's BELFRY_ZONE edit every job.
func envName(f *pflag.Flag) string {
	if _, none := f.Annotations["belfry/no-env"]; none || f.Name == "help" || f.Name == "version" {
		return ""
	}
	return "BELFRY_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// readEnv sets each flag that was not given from its variable.
func readEnv(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if value := os.Getenv(envName(f)); value != "" && !f.Changed {
			if bad := f.Value.Set(value); bad != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", envName(f), bad))
			}
		}
	})
	return err
}

// describeEnv names each flag's variable in the help.
func describeEnv(cmd *cobra.Command) {
	describe := func(f *pflag.Flag) {
		if name := envName(f); name != "" && !strings.Contains(f.Usage, name) {
			f.Usage += " [" + name + "]"
		}
	}
	cmd.Flags().VisitAll(describe)
	cmd.PersistentFlags().VisitAll(describe)
	for _, sub := range cmd.Commands() {
		describeEnv(sub)
	}
}

// durationFlag reads durations as a jobs file does. Zero stands for the default, so it is refused.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "" // so that the help shows no default of its own
	}
	return duration.Format(time.Duration(*d))
}

func (d *durationFlag) Set(text string) error {
	value, err := duration.Parse(text)
	if err == nil && value == 0 {
		err = errors.New("must be more than 0, such as 1ms")
	}
	*d = durationFlag(value)
	return err
}
