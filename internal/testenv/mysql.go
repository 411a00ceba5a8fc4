package testenv

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const mysqlAccount = `CREATE USER IF NOT EXISTS '%[1]s'@'%[2]s' IDENTIFIED BY '%[3]s';
GRANT ALL ON *.* TO '%[1]s'@'%[2]s' WITH GRANT OPTION;
`

// StartMySQL starts the server whose path is in BELFRY_TEST_MYSQLD, or else
// MariaDB, or else Oracle's MySQL. If none is installed, the error is a
// [*MissingError]. There is no binary log.
func StartMySQL(opts Options) (*Server, error) {
	program, err := findMySQL()
	if err != nil {
		return nil, err
	}
	v, err := describe(program)
	if err != nil {
		return nil, err
	}
	product := "MySQL"
	if strings.Contains(v.text, "MariaDB") {
		product = "MariaDB"
	}
	password := rand.Text()
	return launch(recipe{
		product: product,
		program: program,
		skew:    opts.Skew,
		prepare: func(d *workdir) error {
			if err := d.write("account.sql", fmt.Sprintf(mysqlAccount, username, loopback, password)); err != nil {
				return err
			}
			args := mysqlSettings(d, product, opts)
			if product == "MySQL" {
				return d.run(program, append(args, "--initialize-insecure")...)
			}
			install, err := sibling(program, "mariadb-install-db")
			if err != nil {
				return err
			}
			return d.run(install, append(args, "--skip-test-db", "--debug-no-sync")...)
		},
		args: func(d *workdir, port string) ([]string, error) {
			return append(mysqlSettings(d, product, opts),
				"--bind-address="+loopback, "--port="+port, "--socket=socket", "--init-file="+d.file("account.sql"),
				"--character-set-server=utf8mb4", "--max-connections=400", "--max-connect-errors=1000000"), nil
		},
		ready: ": ready for connections",
		quit:  syscall.SIGKILL,
		admin: &url.URL{Scheme: "mysql", User: url.UserPassword(username, password), Path: "/"},
	})
}

func findMySQL() (string, error) {
	if path := os.Getenv("BELFRY_TEST_MYSQLD"); path != "" {
		return filepath.Abs(path)
	}
	return find(MissingError{"mariadbd", "mariadb-server", "mariadb"}, "mysqld")
}

// mysqlSettings are the flags that making the data and serving it share.
func mysqlSettings(d *workdir, product string, opts Options) []string {
	common := []string{"--no-defaults", "--datadir=" + d.file("data"), "--skip-name-resolve", "--skip-log-bin"}
	quick := []string{
		"--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0",
		"--innodb-flush-method=nosync", "--innodb-use-native-aio=0", "--performance-schema=0",
	}
	durable := []string{"--innodb-buffer-pool-size=1G", "--innodb-flush-log-at-trx-commit=1"}
	if product == "MariaDB" {
		quick = append(quick, "--innodb-log-file-size=32M", "--debug-no-sync")
		durable = append(durable, "--innodb-log-file-size=512M")
	} else {
		common = append(common, "--mysqlx=OFF")
		durable = append(durable, "--loose-innodb-redo-log-capacity=512M")
	}
	if opts.Durable {
		return slices.Concat(common, durable)
	}
	return slices.Concat(common, quick)
}
