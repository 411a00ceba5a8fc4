package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/alert"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/yamlfile"
)

// File is one version of a jobs file, read and checked. A [Follower] puts it into
// effect. Treat it as read-only.
type File struct {
	Path string
	// Name tells this file from others in the store. Unless the file gives one, it is
	// the base name without its extension, and so the same on every machine.
	Name        string
	Jobs        []belfry.Job
	Tables      []FileTable
	Calendars   []calendar.Calendar
	Alerts      alert.Config
	SecretHosts []string

	byID    map[string]int // into Jobs
	classes []belfry.Job
	stamps  stamps // of the files that it was read from
}

// FileTable is an entry under tables. Its DB is not set.
type FileTable struct {
	Table
	// Database is the entry's db as written, or empty for the store's database.
	Database string
}

// ReadFile reads a jobs file, in YAML or JSON, and the files that it names. It
// checks all that can be checked without a database. An error lists up to 20
// faults, each as path:line: cause.
func ReadFile(path string) (*File, error) {
	f, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// readFile returns a File with its stamps even on failure.
func readFile(path string) (*File, error) {
	base := filepath.Base(path)
	f := &File{Path: path, Name: cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base), byID: map[string]int{}, stamps: stamps{}}
	data, err := f.read(path)
	if err != nil {
		return f, err
	}
	docs, err := yamlfile.Parse(data)
	errs := []error{err}
	if err == nil {
		errs = decodeFile(f, docs)
	}
	for i, err := range errs {
		if at, ok := errors.AsType[*yamlfile.Error](err); ok {
			errs[i] = fmt.Errorf("%s:%d: %w", path, at.Line, at.Err)
		} else {
			errs[i] = fmt.Errorf("%s: %w", path, err)
		}
	}
	return f, errors.Join(errs...)
}

// read stamps a file before it reads it, so that a write meanwhile is seen as a change.
func (f *File) read(path string) ([]byte, error) {
	f.stamps[path] = stamp(path)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yamlfile.MaxSize+1))
}

// Resolve returns a path that the file names, which is relative to the file's own directory.
func (f *File) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

// Sources returns the names under which the file and its tables declare jobs.
func (f *File) Sources() []string {
	names := []string{f.sourceName()}
	for _, t := range f.Tables {
		names = append(names, t.sourceName())
	}
	return names
}

func (f *File) sourceName() string { return "file:" + f.Name }

// Written returns what the file itself says a job may be: its entry under jobs
// or, for any other id, the classes of its tables. It suits tasks.Policy.
func (f *File) Written(id string) []belfry.Job {
	if i, ok := f.byID[id]; ok {
		return f.Jobs[i : i+1]
	}
	return f.classes
}

// Uses reports whether one of the file's jobs or classes has the task.
func (f *File) Uses(task string) bool {
	has := func(j belfry.Job) bool { return j.Task == task }
	return slices.ContainsFunc(f.Jobs, has) || slices.ContainsFunc(f.classes, has)
}

// SecretHost reports whether the file lists a URL's host, alone or with that
// port. It suits tasks.Policy.
func (f *File) SecretHost(u *url.URL) bool {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return slices.ContainsFunc(f.SecretHosts, func(host string) bool {
		listed := url.URL{Host: host}
		return strings.EqualFold(listed.Hostname(), u.Hostname()) && cmp.Or(listed.Port(), port) == port
	})
}
