package sqlite_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/internal/testenv/storetest"
	"github.com/belfry/belfry/sqlite"
)

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "jobs.db") }

func open(t *testing.T, path string) *belfry.Store {
	t.Helper()
	return storetest.Opened(sqlite.Open(t.Context(), path))(t)
}

func pool(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("sqlite", dsn)
	storetest.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	storetest.Must(t, err)
	return data
}

func TestNewOnTheApplicationsPool(t *testing.T) {
	const session = "SELECT (SELECT * FROM pragma_busy_timeout) || ' ' || (SELECT * FROM pragma_synchronous) || ' ' || (SELECT * FROM pragma_cache_size)"
	for name, tc := range map[string]struct {
		options string
		size    int
	}{
		"no pragmas":     {"", 0},
		"one connection": {"", 1},
		"exclusive":      {"?_txlock=exclusive&_pragma=busy_timeout(123)&_pragma=foreign_keys(1)", 2},
		"unsynced":       {"?_pragma=synchronous(OFF)&_pragma=journal_mode(WAL)", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pool(t, newPath(t)+tc.options)
			db.SetMaxOpenConns(tc.size)
			storetest.Exec(t, db, storetest.Orders)
			storetest.SessionsAreLeftAlone(t, db, sqlite.New, session)
		})
	}
}

func TestMemoryIsRefused(t *testing.T) {
	_, err := sqlite.New(t.Context(), pool(t, ":memory:"))
	storetest.Refused(t, err, "in memory", "Config.Store")
	_, err = sqlite.Open(t.Context(), ":memory:")
	storetest.Refused(t, err, "needs a file", "Config.Store")
}

func TestAwkwardFileName(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "任务 #1 100%.db")
	storetest.Exercise(t, open(t, path))
	if n := storetest.Value[int](t, open(t, path).DB(), "SELECT COUNT(*) FROM orders"); n == 0 {
		t.Error("the file does not have the data")
	}
	if files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); len(files) != 3 {
		t.Errorf("want the file with its -wal and -shm, got %q", files)
	}
}

func TestInACallersTransaction(t *testing.T) {
	t.Parallel()
	store := open(t, newPath(t))
	storetest.CommitAndRollBack(t, store, storetest.SQL(store.DB()))
}

func TestATaskThatCommitsByItselfIsNotRetried(t *testing.T) {
	t.Parallel()
	storetest.TaskEndsItsOwnTransaction(t, open(t, filepath.Join(t.TempDir(), "jobs.db")))
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	path := newPath(t)
	db := pool(t, path)
	storetest.NewerSchemaIsRefused(t, db, func() (*belfry.Store, error) { return sqlite.Open(t.Context(), path) })
	if mode := storetest.Value[string](t, db, "PRAGMA journal_mode"); mode != "delete" {
		t.Errorf("the file was put in %s mode", mode)
	}
}

func TestSchemaMadeByADBA(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	storetest.Exec(t, pool(t, path), sqlite.Schema(), sqlite.Schema())
	storetest.Exercise(t, open(t, path))
}

func TestCorruptFileIsRefusedUntouched(t *testing.T) {
	good := newPath(t)
	storetest.Must(t, open(t, good).Close())
	whole := read(t, good)
	for name, data := range map[string][]byte{
		"not a database": bytes.Repeat([]byte("jobs:\n  - id: ping\n"), 100),
		"cut short":      whole[:len(whole)/2],
		"overwritten":    append(bytes.Clone(whole[:100]), bytes.Repeat([]byte{0xa5}, len(whole)-100)...),
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			storetest.Must(t, os.WriteFile(path, data, 0o600))
			_, err := sqlite.Open(t.Context(), path)
			if storetest.Refused(t, err, path, "backup"); !bytes.Equal(read(t, path), data) {
				t.Error("the file was changed")
			}
			storetest.Refused(t, sqlite.Backup(t.Context(), path, path+".copy"), path)
			if left, _ := filepath.Glob(path + ".copy*"); left != nil {
				t.Errorf("the failed backup left %q", left)
			}
		})
	}
}

func TestBackupUnderLoadRestores(t *testing.T) {
	t.Parallel()
	ctx, path := t.Context(), newPath(t)
	store := open(t, path)
	live := storetest.NewNode(t, store)
	stop := live.Start()
	var (
		pairs  atomic.Int64
		enough atomic.Bool
		load   sync.WaitGroup
	)
	load.Go(func() {
		for i := 0; !enough.Load(); i++ {
			id := fmt.Sprint(i)
			if err := live.Put(ctx, storetest.Echo.Job(id+"a", belfry.Now, id), storetest.Echo.Job(id+"b", belfry.After(200*time.Millisecond), id)); err != nil {
				t.Error(err)
				return
			}
			pairs.Add(1)
		}
	})
	testenv.Eventually(t, "some load", func() bool { return pairs.Load() >= 50 })
	acknowledged := int(pairs.Load())
	err := sqlite.Backup(ctx, path, path+".copy")
	enough.Store(true)
	load.Wait()
	storetest.Must(t, err)
	storetest.Refused(t, sqlite.Backup(ctx, path, path+".copy"), "exists")

	stop()
	storetest.Must(t, store.Close())
	for _, suffix := range []string{"", "-wal", "-shm"} {
		os.Remove(path + suffix)
	}
	storetest.Must(t, os.Rename(path+".copy", path))
	store = open(t, path)
	restored := storetest.NewNode(t, store)
	restored.Start()
	testenv.Eventually(t, "every timer runs", func() bool { return storetest.Value[int](t, store.DB(), "SELECT COUNT(*) FROM belfry_jobs") == 0 })
	ran := map[string]int{}
	for _, r := range restored.Await(2*acknowledged, belfry.RunFilter{State: belfry.RunSucceeded}) {
		ran[r.Job]++
	}
	for i := range (len(ran) + 1) / 2 {
		if id := fmt.Sprint(i); ran[id+"a"] != 1 || ran[id+"b"] != 1 {
			t.Errorf("the jobs of put %d ran %d and %d times", i, ran[id+"a"], ran[id+"b"])
		}
	}
}

// Releases before 3.51.3 can corrupt a file in WAL mode that two connections write to.
func TestEmbeddedSQLiteHasTheWALFix(t *testing.T) {
	got := storetest.Value[string](t, pool(t, ":memory:"), "SELECT sqlite_version()")
	if version.Compare("go"+got, "go3.51.3") < 0 {
		t.Errorf("SQLite is %s, want 3.51.3 or later", got)
	}
}

func TestRootAndCronImportNoDriver(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "..", "../cron").Output()
	storetest.Must(t, err)
	if !strings.Contains(string(out), "belfry/internal/engine") {
		t.Fatalf("these are not the root's imports:\n%s", out)
	}
	for _, unwanted := range []string{"modernc.org", "jackc", "go-sql-driver", "gorm", "prometheus", "opentelemetry", "huma", "net/http"} {
		if strings.Contains(string(out), unwanted) {
			t.Errorf("they import %s", unwanted)
		}
	}
}

func TestFirstFormatOpens(t *testing.T) {
	t.Parallel()
	storetest.Fixture{Schema: sqlite.Schema(), Empty: func() (*sql.DB, func() (*belfry.Store, error)) {
		path := newPath(t)
		return pool(t, path), func() (*belfry.Store, error) { return sqlite.Open(t.Context(), path) }
	}}.Check(t)
}
