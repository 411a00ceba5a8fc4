package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/secret"
)

// grace is how long processes get to end after they are told to, or after the command has.
const grace = 2 * time.Second

// ExecArgs are the arguments of the exec task. Stdin and the values of Env may
// refer to secrets; Command and Args may not, as any user of the machine can list them.
type ExecArgs struct {
	// Command is a script for the shell. Nothing is ever spliced into it.
	Command string `json:"command"`
	// Args reach the script as "$1", "$2" and so on. If it uses none of those, "$@"
	// is added to its end. Windows cannot pass them as data, and refuses them.
	Args []string `json:"args,omitempty"`
	// Shell is run with -c. The default is /bin/sh, or cmd.exe on Windows.
	Shell string `json:"shell,omitempty"`
	Stdin string `json:"stdin,omitempty"`
	// Dir is where the command runs; ~ is the home directory. The default is the node's own.
	Dir string `json:"dir,omitempty"`
	// Env adds to the node's environment, of which no BELFRY_ variable is passed on.
	Env map[string]string `json:"env,omitempty"`
}

// Validate refuses arguments that could not start a command.
func (a ExecArgs) Validate() error {
	switch {
	case strings.TrimSpace(a.Command) == "":
		return errors.New("command: is required")
	case slices.ContainsFunc(a.Args, secret.Mentioned):
		return errors.New("args: any user of the machine could read a secret here; pass it in env or stdin")
	case strings.ContainsRune(a.Command+a.Shell+a.Dir+strings.Join(a.Args, ""), 0):
		return errors.New("command, args, shell and dir cannot hold the character U+0000")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.ContainsRune(name+a.Env[name], 0) {
			return fmt.Errorf("env: %.40q needs a name without =, and cannot hold the character U+0000", name)
		}
	}
	return nil
}

func (a ExecArgs) usesSecrets() bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(a.Env)), a.Stdin), secret.Mentioned)
}

// ExecJob returns a job that runs a command.
func ExecJob(id string, schedule belfry.Schedule, args ExecArgs) belfry.Job {
	return belfry.NewTask[ExecArgs](Exec).Job(id, schedule, args)
}

// HandleExec lets s run the exec task, for the jobs that p allows. It declines
// the others, so that another node may take them.
//
// The command is given BELFRY_JOB, BELFRY_DUE, BELFRY_ATTEMPT, BELFRY_SHARD,
// BELFRY_SHARDS, BELFRY_SHARD_ARG and BELFRY_IDEMPOTENCY_KEY. Only exit status 0
// succeeds. Its output goes to the run's log, at debug level. Its whole process
// group ends with the run, even if the node is killed.
func (p Policy) HandleExec(s *belfry.Scheduler) {
	belfry.NewTask[ExecArgs](Exec).Handle(s, func(ctx context.Context, r *belfry.Run[ExecArgs]) error {
		if err := p.permitExec(r.JobID, r.Args); err != nil {
			return decline(err)
		}
		return runCommand(ctx, r)
	})
}

func runCommand(ctx context.Context, r *belfry.Run[ExecArgs]) error {
	cmd, err := shellCommand(ctx, r.Args)
	if err != nil {
		return err
	}
	if cmd.Dir, err = workDir(r.Args.Dir); err != nil {
		return fmt.Errorf("dir: %w", err)
	}
	var secrets secret.Resolver
	cmd.Env = environment(cmd.Environ(), r, &secrets)
	if r.Args.Stdin != "" {
		cmd.Stdin = strings.NewReader(secrets.Expand(r.Args.Stdin, nil))
	}
	if err := secrets.Err(); err != nil {
		return err
	}
	out := &output{log: r.Log, secrets: &secrets}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, grace
	err = runGroup(cmd)
	last := out.finish()
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		r.Log.Warn("the command left processes behind, which were killed; end it with wait, or start them with setsid")
		return nil
	case err != nil && last != "":
		return fmt.Errorf("%w: %.*s", err, maxExcerpt, last)
	}
	return err
}

func workDir(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(home, dir[1:])
	}
	_, err := os.Stat(dir) // os/exec would blame the shell
	return dir, err
}

func environment(inherited []string, r *belfry.Run[ExecArgs], secrets *secret.Resolver) []string {
	env := slices.DeleteFunc(inherited, func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "BELFRY_") })
	for name, value := range r.Args.Env {
		env = append(env, name+"="+secrets.Expand(value, nil))
	}
	return append(env,
		"BELFRY_JOB="+r.JobID,
		"BELFRY_DUE="+r.Due.Format(time.RFC3339Nano),
		"BELFRY_ATTEMPT="+strconv.Itoa(r.Attempt),
		"BELFRY_SHARD="+strconv.Itoa(r.Shard),
		"BELFRY_SHARDS="+strconv.Itoa(r.Shards),
		"BELFRY_SHARD_ARG="+r.ShardArg,
		"BELFRY_IDEMPOTENCY_KEY="+r.Key,
	)
}
