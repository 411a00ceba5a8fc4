package source

import (
	"context"
	"maps"
	"os"
	"time"
)

const (
	pollEvery = 200 * time.Millisecond
	// settleTime is how long files must stay as they are before they are taken to be whole.
	settleTime = 400 * time.Millisecond
	// writerPatience bounds the wait for a program that keeps a file open for writing.
	writerPatience = time.Minute
)

// stamps tells versions of files apart, by path. A missing file has nil. Paths
// are polled, as that alone sees through renames, swapped links and network mounts.
type stamps map[string]os.FileInfo

func stamp(path string) os.FileInfo {
	info, _ := os.Stat(path)
	return info
}

func (s stamps) renewed() stamps {
	now := make(stamps, len(s))
	for path := range s {
		now[path] = stamp(path)
	}
	return now
}

func (s stamps) equal(other stamps) bool {
	return maps.EqualFunc(s, other, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == nil && b == nil
		}
		if !a.Mode().IsRegular() && !b.Mode().IsRegular() {
			return true // a pipe cannot be read again
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
	})
}

func (s stamps) beingWritten() bool {
	for path, info := range s {
		if info != nil && info.Mode().IsRegular() && openForWriting(path) {
			return true
		}
	}
	return false
}

// awaitChange returns the stamps of the next version once it has settled, or nil when ctx ends.
func (s stamps) awaitChange(ctx context.Context) stamps {
	seen, since := s, time.Time{}
	for sleep(ctx, pollEvery) {
		switch now, quiet := seen.renewed(), time.Since(since); {
		case !now.equal(seen):
			seen, since = now, time.Now()
		case since.IsZero() || quiet < settleTime:
		case quiet > writerPatience || !now.beingWritten():
			return now
		}
	}
	return nil
}
