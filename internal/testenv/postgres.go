package testenv

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"syscall"
)

// StartPostgres starts a PostgreSQL server. If none is installed, the error is
// a [*MissingError].
func StartPostgres(opts Options) (*Server, error) {
	program, err := find(MissingError{"postgres", "postgresql", "postgresql"})
	if err != nil {
		return nil, err
	}
	initdb, err := sibling(program, "initdb")
	if err != nil {
		return nil, err
	}
	settings := []string{"--fsync=off", "--full_page_writes=off", "--shared_buffers=64MB", "--jit=off"}
	if opts.Durable {
		settings = []string{"--shared_buffers=1GB", "--max_wal_size=4GB"}
	}
	password := rand.Text()
	return launch(recipe{
		product: "PostgreSQL",
		program: program,
		skew:    opts.Skew,
		prepare: func(d *workdir) error {
			if err := d.write("password", password); err != nil {
				return err
			}
			// SCRAM is slow by design, and tests open many connections.
			return d.run(initdb, "--pgdata=data", "--username="+username, "--pwfile=password",
				"--auth=md5", "--encoding=UTF8", "--locale=C", "--no-sync")
		},
		args: func(_ *workdir, port string) ([]string, error) {
			return append([]string{
				"-D", "data", "--listen_addresses=" + loopback, "--port=" + port,
				"--unix_socket_directories=", "--max_connections=400",
				"--dynamic_shared_memory_type=mmap", // in the workdir, so a crash leaks none
			}, settings...), nil
		},
		ready: "database system is ready to accept connections",
		quit:  syscall.SIGQUIT,
		tidy:  freeSharedMemory,
		admin: &url.URL{Scheme: "postgres", User: url.UserPassword(username, password), Path: "/postgres", RawQuery: "sslmode=disable"},
	})
}

// freeSharedMemory removes a crashed server's System V segment, of which a
// machine has few. Line 7 of the pid file holds its key and id.
func freeSharedMemory(d *workdir) error {
	text, err := os.ReadFile(d.file("data/postmaster.pid"))
	if err != nil {
		return err
	}
	if lines := strings.Split(string(text), "\n"); len(lines) >= 7 {
		if fields := strings.Fields(lines[6]); len(fields) == 2 {
			return d.run("ipcrm", "-m", fields[1])
		}
	}
	return fmt.Errorf("testenv: no shared memory id in postmaster.pid:\n%s", text)
}
