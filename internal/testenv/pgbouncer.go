package testenv

import (
	"fmt"
	"net/url"
	"syscall"
)

const pgbouncerConfig = `[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
max_client_conn = 400
server_login_retry = 1
log_connections = 0
log_disconnections = 0
`

// StartPgBouncer starts PgBouncer in transaction mode in front of every
// database of a PostgreSQL server. If it is not installed, the error is a
// [*MissingError].
func StartPgBouncer(upstream *Server) (*Server, error) {
	if admin := upstream.recipe.admin; admin == nil || admin.Scheme != "postgres" {
		return nil, fmt.Errorf("testenv: PgBouncer needs PostgreSQL behind it, not %s", upstream.Version)
	}
	return startPgBouncer(upstream.adminURL())
}

func startPgBouncer(upstream *url.URL) (*Server, error) {
	program, err := find(MissingError{"pgbouncer", "pgbouncer", "pgbouncer"})
	if err != nil {
		return nil, err
	}
	password, _ := upstream.User.Password()
	return launch(recipe{
		product: "PgBouncer",
		program: program,
		prepare: func(d *workdir) error {
			return d.write("users", fmt.Sprintf("%q %q\n", upstream.User.Username(), password))
		},
		args: func(d *workdir, port string) ([]string, error) {
			config := fmt.Sprintf(pgbouncerConfig, upstream.Hostname(), upstream.Port(), loopback, port)
			return []string{"pgbouncer.ini"}, d.write("pgbouncer.ini", config)
		},
		ready: "process up",
		quit:  syscall.SIGKILL,
		admin: upstream,
	})
}
