//go:build linux

package sqlite_test

// These tests change the whole process's user and limits, so none is parallel.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/internal/testenv/storetest"
	"github.com/belfry/belfry/sqlite"
)

func TestReadOnly(t *testing.T) {
	if os.Geteuid() == 0 { // root may write anything
		const nobody = 65534
		storetest.Must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { storetest.Must(t, syscall.Seteuid(0)) })
	}
	for _, what := range []string{"file", "directory"} {
		t.Run(what, func(t *testing.T) {
			path := newPath(t)
			store := open(t, path)
			storetest.Must(t, storetest.NewNode(t, store).Put(t.Context(), storetest.Echo.Job("kept", belfry.Now, "safe")))
			storetest.Must(t, store.Close())

			locked := map[string]string{"file": path, "directory": filepath.Dir(path)}[what]
			storetest.Must(t, os.Chmod(locked, 0o500))
			_, err := sqlite.Open(t.Context(), path)
			storetest.Must(t, os.Chmod(locked, 0o700))
			storetest.Refused(t, err, path, "must be able to write")

			n := storetest.NewNode(t, open(t, path))
			n.Start()
			n.Echoes("kept", "safe")
		})
	}
}

// limitFiles stands in for a full disk, which only a privileged test could make:
// the kernel refuses every write past the given size.
func limitFiles(t *testing.T, size uint64) (lift func()) {
	var was syscall.Rlimit
	storetest.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
	storetest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: was.Max}))
	return sync.OnceFunc(func() { storetest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was)) })
}

func TestFullDiskLosesNothingAndRecovers(t *testing.T) {
	ctx, store := t.Context(), open(t, newPath(t))
	n := storetest.NewNode(t, store)
	n.Start()
	lift := limitFiles(t, 2<<20)
	defer lift()

	acknowledged := 0
	for {
		err := n.Put(ctx, storetest.Echo.Job(fmt.Sprint(acknowledged), belfry.Now, "before"))
		if err != nil {
			storetest.Refused(t, err, "disk", "space")
			break
		}
		acknowledged++
	}
	testenv.Eventually(t, "the node says that it is not ready", func() bool { return n.Ready() != nil })
	if log := n.Log(); !strings.Contains(log, "disk") {
		t.Errorf("the log does not give the cause:\n%s", log)
	}
	_, err := n.Get(ctx, "anything")
	if !errors.Is(err, belfry.ErrNotFound) {
		t.Errorf("a read on the full disk: %v", err)
	}

	lift()
	storetest.Must(t, n.Put(ctx, storetest.Echo.Job("after", belfry.Now, "after")))
	n.Echoes("after", "after")
	for i := range acknowledged {
		n.Echoes(fmt.Sprint(i), "before")
	}
	if verdict := storetest.Value[string](t, store.DB(), "PRAGMA integrity_check"); verdict != "ok" {
		t.Error(verdict)
	}
}
