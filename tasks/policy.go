package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"slices"

	"github.com/belfry/belfry"
)

// The names of the tasks, as jobs give them.
const (
	HTTP = "http"
	Exec = "exec"
)

var (
	errNoExec     = errors.New("a node runs a command only as written in its own jobs file, unless it is started with --allow-exec")
	errNoSecrets  = errors.New("a command gets secrets only as written in the node's own jobs file")
	errSecretHost = errors.New("secrets go only to the hosts under secret_hosts in the node's jobs file, or with a job as written there")
)

// Policy says what one node trusts. The zero value sends requests without
// secrets, and runs no command. Its functions are called concurrently.
type Policy struct {
	// Written returns the definitions that the node itself holds for a job id. A
	// job with the task and arguments of one of them may run a command and use secrets.
	Written func(id string) []belfry.Job
	// AllowExec lets any job run a command, though without secrets.
	AllowExec bool
	// SecretHost reports whether any job may send secrets to a URL's host.
	SecretHost func(*url.URL) bool
}

// Check returns why this node would not run job, or nil. It suits web.Options.Allow.
func (p Policy) Check(job belfry.Job) error {
	switch job.Task {
	case Exec:
		return checkAs(job, p.permitExec)
	case HTTP:
		return checkAs(job, p.permitHTTP)
	}
	return nil
}

func checkAs[T any](job belfry.Job, permit func(string, T) error) error {
	var args T
	if len(job.Args) > 0 {
		if err := json.Unmarshal(job.Args, &args); err != nil {
			return &belfry.FieldError{Job: job.ID, Field: "args", Err: err}
		}
	}
	return permit(job.ID, args)
}

func (p Policy) permitExec(id string, args ExecArgs) error {
	switch {
	case p.isWritten(id, Exec, args):
		return nil
	case !p.AllowExec:
		return errNoExec
	case args.usesSecrets():
		return errNoSecrets
	}
	return nil
}

func (p Policy) permitHTTP(id string, args HTTPArgs) error {
	if !args.usesSecrets() || p.isWritten(id, HTTP, args) {
		return nil
	}
	// The URL is judged unexpanded, so a secret can play no part in naming the host.
	// A Host header could steer the request to another site at the same address.
	u, err := url.Parse(args.URL)
	if err != nil || p.SecretHost == nil || !p.SecretHost(u) || args.header().Get("Host") != "" {
		return errSecretHost
	}
	return nil
}

// isWritten compares arguments as they decode, whatever the spelling of their JSON.
func (p Policy) isWritten[T any](id, task string, args T) bool {
	want, err := json.Marshal(args)
	return err == nil && p.Written != nil && slices.ContainsFunc(p.Written(id), func(job belfry.Job) bool {
		var written T
		if job.Task != task || json.Unmarshal(job.Args, &written) != nil {
			return false
		}
		have, err := json.Marshal(written)
		return err == nil && bytes.Equal(have, want)
	})
}

// decline hands a run back, so that a node which does trust the job can take it.
func decline(why error) error { return belfry.Decline(why.Error()) }
