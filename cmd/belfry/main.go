// Belfry is a job scheduler: it runs requests and commands at the right time,
// once per cluster. Run belfry help for its commands.
package main

import (
	"fmt"
	"net/url"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	_ "time/tzdata" // zones must not depend on the machine

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/client"
	"github.com/belfry/belfry/internal/server"
)

// version is set by the linker in a release.
var version string

func main() {
	if err := newRoot().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "belfry:", strings.TrimPrefix(err.Error(), "belfry: ")) // as the library's errors begin
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "belfry",
		Short: "Belfry runs requests and commands at the right time, once per cluster",
		Example: `  belfry serve --jobs jobs.yaml
  belfry jobs
  belfry next "0 9 * * MON-FRI" --zone Asia/Shanghai`,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnv(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(serveCommand(), nextCommand(), checkCommand(), importCommand(), schemaCommand(), backupCommand(), alertCommand(), versionCommand())
	root.AddCommand(client.Commands(func(u *url.URL) (string, error) { return server.FindToken(u.Port()) })...)
	describeEnv(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  takes(0),
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "belfry %s %s %s/%s\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// takes requires n arguments, and otherwise shows how the command is used.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		fault := fmt.Sprintf("expected %d argument(s) and got %d", n, len(args))
		switch {
		case len(args) == n:
			return nil
		case n == 0:
			fault = cmd.Name() + " takes no arguments, only flags"
		case len(args) > n:
			fault += "; put one that has spaces in quotes"
		}
		return fmt.Errorf("%s\nUsage:\n  %s\n%s", fault, cmd.UseLine(), cmd.Example)
	}
}

// group returns a command that only holds others, and fails on a misspelt one.
func group(name, short string, sub *cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: sub.Example, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(sub)
	return cmd
}
