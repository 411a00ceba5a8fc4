package main

import (
	"database/sql"
	"log"
	"net/url"

	"github.com/belfry/belfry/internal/testenv"
)

// servers holds the running server of each store that needs one.
type servers map[string]*testenv.Server

// start returns the server's version, or nothing for a store without a server.
func (s servers) start(store string) (version string, _ error) {
	start := map[string]func(testenv.Options) (*testenv.Server, error){pg: testenv.StartPostgres, mariadb: testenv.StartMySQL}[store]
	if start == nil {
		return "", nil
	}
	if s[store] == nil {
		server, err := start(testenv.Options{Durable: true})
		if err != nil {
			return "", err
		}
		s[store] = server
	}
	return s[store].Version, nil
}

func (s servers) stop() {
	for _, server := range s {
		if err := server.Stop(); err != nil {
			log.Print(err)
		}
	}
}

// dropDatabase keeps one trial's vacuuming and flushing out of the next.
func dropDatabase(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	drop := "DROP DATABASE " + u.Path[1:]
	if u.Scheme == "postgres" {
		u.Path, drop = "/postgres", drop+" WITH (FORCE)"
	}
	db, err := testenv.OpenSQL(u.String())
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(drop)
	return err
}

// database is a pool on a trial's database, apart from the contender's own.
type database struct{ *sql.DB }

func (t *trial) database() database {
	if t.Store != lite {
		return database{must(testenv.OpenSQL(t.DB))}
	}
	const settings = "?_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=cache_size(-16384)"
	return database{must(sql.Open("sqlite", t.DB+settings))}
}

func (db database) exec(query string) { must(db.Exec(query)) }

func (db database) number(query string) (n int) {
	check(db.QueryRow(query).Scan(&n))
	return n
}

// count counts rows; from is a table and any WHERE clause.
func (db database) count(from string) int { return db.number("SELECT COUNT(*) FROM " + from) }
