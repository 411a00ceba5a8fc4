package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/server"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema sqlite|postgres|mysql",
		Short:     "Print the SQL that makes Belfry's tables",
		Long:      "Print the SQL that makes Belfry's tables. The server runs it by itself, unless a DBA already has.",
		Example:   "  belfry schema postgres > belfry.sql",
		Args:      takes(1),
		ValidArgs: []string{dburl.SQLite, dburl.Postgres, dburl.MySQL},
		RunE: func(cmd *cobra.Command, args []string) error {
			schema := map[string]func() string{dburl.SQLite: sqlite.Schema, dburl.Postgres: postgres.Schema, dburl.MySQL: mysql.Schema}[args[0]]
			if schema == nil {
				return errors.New("name the database as sqlite, postgres or mysql")
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), schema())
			return err
		},
	}
}

func backupCommand() *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite database to a new file, while it is in use",
		Long: `Copy the SQLite database to a new file, while it is in use.

To restore, stop the server, delete the database with its -wal and -shm files,
and put the copy in its place.`,
		Example: "  belfry backup --db belfry.db monday.db",
		Args:    takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if kind, _ := dburl.Kind(db); kind != dburl.SQLite {
				return errors.New("--db is not a SQLite file; back a server's database up with pg_dump or mysqldump")
			}
			return sqlite.Backup(cmd.Context(), db, args[0])
		},
	}
	cmd.Flags().StringVar(&db, "db", server.DefaultDB, "SQLite `file`")
	return cmd
}
