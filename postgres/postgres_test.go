package postgres_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	gormpostgres "gorm.io/driver/postgres"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/internal/testenv/storetest"
	"github.com/belfry/belfry/postgres"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T, url string) *belfry.Store {
	t.Helper()
	return storetest.Opened(postgres.Open(t.Context(), url))(t)
}

const session = `SELECT string_agg(name || '=' || setting, ' ' ORDER BY name)
	|| (SELECT count(*) FROM pg_listening_channels()) || (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
	FROM pg_settings WHERE source <> 'default'`

func TestNewOnTheApplicationsPool(t *testing.T) {
	for _, option := range []string{
		"application_name=shop",
		"default_query_exec_mode=cache_describe",
		"default_query_exec_mode=describe_exec",
		"default_query_exec_mode=exec",
		"default_query_exec_mode=simple_protocol",
		"default_query_exec_mode=exec&description_cache_capacity=0&statement_cache_capacity=0",
		"default_transaction_isolation=serializable",
		"synchronous_commit=off",
		"search_path=jobs",
		"DateStyle=German&timezone=Asia/Tokyo&lock_timeout=9s",
	} {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			db := testenv.SQL(t, testenv.Postgres(t)+"&"+option)
			storetest.Exec(t, db, "CREATE SCHEMA jobs")
			storetest.SessionsAreLeftAlone(t, db, postgres.New, session)
			if !storetest.Value[bool](t, db, "SELECT bool_and(schemaname = current_schema()) FROM pg_tables WHERE tablename LIKE 'belfry%'") {
				t.Error("the tables are not in the first schema of the search path")
			}
		})
	}
}

func TestCommitsAreDurableThoughTheSessionIsNot(t *testing.T) {
	t.Parallel()
	store := open(t, testenv.Postgres(t)+"&synchronous_commit=off")
	storetest.Exec(t, store.DB(), "CREATE TABLE seen (setting text)",
		"CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$",
		"CREATE TRIGGER spy AFTER INSERT OR UPDATE OR DELETE ON belfry_jobs EXECUTE FUNCTION spy()")
	storetest.Exercise(t, store)
	if got := storetest.Value[string](t, store.DB(), "SELECT string_agg(DISTINCT setting, ' ') FROM seen"); got != "on" {
		t.Errorf("jobs were written with synchronous_commit %s", got)
	}
}

func TestTinyPools(t *testing.T) {
	t.Parallel()
	db := testenv.SQL(t, testenv.Postgres(t))
	for _, size := range []int{1, 2} {
		db.SetMaxOpenConns(size)
		_, err := postgres.New(t.Context(), db)
		storetest.Refused(t, err, "needs 3", "SetMaxOpenConns")
	}
	db.SetMaxOpenConns(3)
	storetest.SessionsAreLeftAlone(t, db, postgres.New, session)
}

func TestPgxPoolAndItsTransactions(t *testing.T) {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t)+"&pool_max_conns=4")
	storetest.Must(t, err)
	t.Cleanup(pool.Close)
	store := storetest.Opened(postgres.NewFromPool(t.Context(), pool))(t)
	storetest.Refused(t, storetest.NewNode(t, store).In(pool).Pause(t.Context(), "job"), "needs a transaction")
	t.Run("In", func(t *testing.T) {
		storetest.CommitAndRollBack(t, store, func(fn func(any, func(string) error) error) error {
			return pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
				return fn(tx, func(statement string) error { _, err := tx.Exec(t.Context(), statement); return err })
			})
		})
	})
	storetest.Exec(t, store.DB(), "DELETE FROM orders")
	storetest.Exercise(t, store)
}

func TestNewFromPoolHeedsThePoolsSize(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	newPool := func(size string) *pgxpool.Pool {
		pool, err := pgxpool.New(t.Context(), url+"&pool_max_conns="+size)
		storetest.Must(t, err)
		t.Cleanup(pool.Close)
		return pool
	}
	_, err := postgres.NewFromPool(t.Context(), newPool("2"))
	storetest.Refused(t, err, "needs 3", "MaxConns")

	pool := newPool("4")
	store := storetest.Opened(postgres.NewFromPool(t.Context(), pool))(t)
	n, hog := storetest.NewNode(t, store), belfry.NewTask[int]("hog")
	hog.HandleTx(n.Scheduler, func(ctx context.Context, _ *sql.Tx, _ *belfry.Run[int]) error { <-ctx.Done(); return nil })
	stop := n.Start()
	hogs := hog.Job("hogs", belfry.Now, 0)
	hogs.Shards = 8
	storetest.Must(t, n.Put(t.Context(), hogs))
	n.Await(1, belfry.RunFilter{State: belfry.RunRunning})
	// Long transactions have left a connection for this.
	storetest.Must(t, n.Put(t.Context(), storetest.Echo.Job("job", belfry.Now, "through")))
	n.Echoes("job", "through")
	stop()
	storetest.Must(t, store.Close())
	storetest.Must(t, pool.Ping(t.Context()))
}

func TestInACallersTransaction(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *belfry.Store){
		"sql":      func(t *testing.T, s *belfry.Store) { storetest.CommitAndRollBack(t, s, storetest.SQL(s.DB())) },
		"held row": storetest.HeldRowDelaysNoOther,
		"gorm": func(t *testing.T, s *belfry.Store) {
			storetest.GORM(t, s, gormpostgres.New(gormpostgres.Config{Conn: s.DB()}), false)
		},
		"gorm, prepared": func(t *testing.T, s *belfry.Store) {
			storetest.GORM(t, s, gormpostgres.New(gormpostgres.Config{Conn: s.DB()}), true)
		},
		"repeatable read": storetest.CallersDoNotDeadlock,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, testenv.Postgres(t)))
		})
	}
}

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	storetest.Exercise(t, open(t, testenv.PgBouncer(t, testenv.Postgres(t))))
	store := open(t, testenv.PgBouncer(t, testenv.Postgres(t)))
	storetest.CommitAndRollBack(t, store, storetest.SQL(store.DB()))
}

func TestATaskThatCommitsByItselfIsNotRetried(t *testing.T) {
	t.Parallel()
	storetest.TaskEndsItsOwnTransaction(t, open(t, testenv.Postgres(t)))
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	db := testenv.SQL(t, url)
	storetest.NewerSchemaIsRefused(t, db, func() (*belfry.Store, error) { return postgres.Open(t.Context(), url) })

	proxy := testenv.NewProxy(t, url)
	proxy.CutBefore(func(message []byte) bool { return bytes.Contains(message, []byte("FROM belfry_schema")) })
	if _, err := postgres.Open(t.Context(), proxy.URL()); err == nil || storetest.Value[int](t, db, "SELECT COUNT(*) FROM belfry_schema") != 1 {
		t.Errorf("a schema whose version could not be read was migrated (%v)", err)
	}
}

// newRole makes a role with no rights, and returns its name and a URL with the password as typed.
func newRole(t *testing.T, admin, password string) (name, typed string) {
	name = "r" + strings.ToLower(rand.Text())
	storetest.Exec(t, testenv.SQL(t, admin), "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'")
	_, rest, _ := strings.Cut(admin, "@")
	return name, "postgres://" + name + ":" + password + "@" + rest
}

func TestSchemaMadeByADBA(t *testing.T) {
	t.Parallel()
	admin := testenv.Postgres(t)
	db := testenv.SQL(t, admin)
	role, url := newRole(t, admin, "plain")
	storetest.Exec(t, db, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	_, err := postgres.Open(t.Context(), url)
	storetest.Refused(t, err, "permission denied", "belfry schema")

	storetest.Exec(t, db, postgres.Schema(), postgres.Schema(), storetest.Orders, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO "+role)
	storetest.Exercise(t, open(t, url))
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	admin := testenv.Postgres(t)
	open(t, admin)
	u, err := url.Parse(admin)
	storetest.Must(t, err)
	for _, password := range storetest.Passwords {
		role, typed := newRole(t, admin, password)
		storetest.Exec(t, testenv.SQL(t, admin), "GRANT SELECT ON belfry_schema TO "+role)
		u.User = url.UserPassword(role, password)
		keywords := "host=" + u.Hostname() + " port=" + u.Port() + " dbname=" + u.Path[1:] + " sslmode=disable user=" + role + " password='" + password + "'"
		for _, form := range []string{typed, u.String(), " " + typed + "\n", keywords} {
			storetest.Must(t, open(t, form).Close())
		}
		for _, form := range []string{typed, keywords} {
			_, err = postgres.Open(t.Context(), strings.Replace(form, password, password+"x", 1))
			storetest.Refused(t, err, "password authentication failed")
			storetest.NoLeak(t, err, password)
			_, err = postgres.Open(t.Context(), strings.Replace(form, "sslmode=disable", "sslmode=sometimes", 1))
			storetest.NoLeak(t, err, password)
		}
	}
}

func TestNewRefusesAnotherDriver(t *testing.T) {
	t.Parallel()
	_, err := postgres.New(t.Context(), testenv.SQL(t, testenv.MySQL(t)))
	storetest.Refused(t, err, "MySQLDriver", `sql.Open("pgx"`)
}

func TestFirstFormatOpens(t *testing.T) {
	t.Parallel()
	storetest.Fixture{Schema: postgres.Schema(), Empty: func() (*sql.DB, func() (*belfry.Store, error)) {
		url := testenv.Postgres(t)
		return testenv.SQL(t, url), func() (*belfry.Store, error) { return postgres.Open(t.Context(), url) }
	}}.Check(t)
}
