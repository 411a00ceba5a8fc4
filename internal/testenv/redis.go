package testenv

import "syscall"

// StartRedis starts a Redis server without a password. Unless opts.Durable, it
// keeps nothing across Kill. If it is not installed, the error is a
// [*MissingError].
func StartRedis(opts Options) (*Server, error) {
	program, err := find(MissingError{"redis-server", "redis-server", "redis"})
	if err != nil {
		return nil, err
	}
	return launch(recipe{
		product: "Redis",
		program: program,
		args: func(_ *workdir, port string) ([]string, error) {
			args := []string{"--bind", loopback, "--port", port, "--save", ""}
			if opts.Durable {
				args = append(args, "--appendonly", "yes", "--appendfsync", "always")
			}
			return args, nil
		},
		ready: "Ready to accept connections",
		quit:  syscall.SIGKILL,
	})
}
