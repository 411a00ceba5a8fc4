// Package crontab turns a crontab, read as Vixie cron and cronie read it, into
// a jobs file that behaves the same way.
package crontab

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest crontab that [Convert] takes.
const MaxSize = 1 << 20

const (
	maxEntries = 10_000
	// maxCopied bounds the variables, which are written out again for each job.
	maxCopied = 8 << 20
)

// Options say what a crontab does not say about itself.
type Options struct {
	// System is for a crontab that has a user between the schedule and the
	// command. See [IsSystemPath].
	System bool

	// User is the account that will run the jobs. A line of a system crontab
	// that names any other is imported paused, with a note.
	User string
}

// A Result is a converted crontab.
type Result struct {
	YAML []byte // the jobs file, with the notes as comments at the top

	// Notes list what could not be carried over and what looks like a mistake.
	// Each starts with its line number.
	Notes []string
}

// IsSystemPath reports whether path is, or looks like a copy of, /etc/crontab
// or a file in /etc/cron.d.
func IsSystemPath(path string) bool {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	dir := filepath.Base(filepath.Dir(path))
	return dir == "cron.d" || dir == "etc" && filepath.Base(path) == "crontab"
}

// Convert turns each entry into an exec job. A line that it cannot use becomes
// a note; the only errors are for a crontab past the limits.
//
// A job's id comes from its command and user, so it survives a change to its
// schedule or to other lines. Repeats of one command are numbered in order.
func Convert(src []byte, opts Options) (Result, error) {
	if len(src) > MaxSize {
		return Result{}, fmt.Errorf("the crontab is over the limit of %d MiB; split it", MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	if err != nil {
		return Result{}, fmt.Errorf("decode the crontab: %w", err)
	}
	// Read as one line, a file with a Mac's old line ends could pass for a single comment.
	if !bytes.Contains(bytes.TrimSpace(text), []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	c := converter{Options: opts, env: map[string]string{}, ids: map[string]int{}}
	for line := range strings.Lines(string(text)) {
		c.line++
		c.read(strings.TrimLeft(strings.TrimRight(line, "\r\n"), blanks))
		if c.entries > maxEntries {
			return Result{}, fmt.Errorf("line %d: the crontab is over the limit of %d entries; split it", c.line, maxEntries)
		}
		if c.copied > maxCopied {
			return Result{}, fmt.Errorf("line %d: the variables, repeated for each job, are over the limit of %d MiB; split the crontab", c.line, maxCopied>>20)
		}
	}
	file, err := encode(c.jobs, c.notes)
	return Result{YAML: file, Notes: c.notes}, err
}

// blanks are what separates words for cron, and what stands for them in a line pasted from a web page.
const blanks = " \t\u00a0\u3000"

type converter struct {
	Options
	settings

	line     int
	entries  int            // imported or not
	comments []string       // those directly above this line
	ids      map[string]int // how often each has been used
	copied   int            // bytes of variables given to jobs

	jobs  []job
	notes []string
}

func (c *converter) read(line string) {
	if comment, ok := strings.CutPrefix(line, "#"); ok {
		c.readComment(strings.TrimSpace(strings.TrimLeft(comment, "#")))
		return
	}
	name, value, isVariable := parseVariable(line)
	switch {
	case strings.TrimSpace(line) == "":
	case isVariable:
		c.set(name, value)
	default:
		c.entries++
		if err := c.addJob(line); err != nil {
			c.note("not imported: %v. The line was %q", err, line)
		}
	}
	c.comments = nil
}

// readComment keeps a comment as the description of the next entry. A column
// heading or a disabled entry describes nothing, and ends what came before it.
func (c *converter) readComment(comment string) {
	words := strings.Fields(comment)
	switch {
	case len(words) > 4 && slices.Equal(words[:3], []string{"m", "h", "dom"}), isEntry(comment):
		c.comments = nil
	case !isText(comment):
		c.note("the comment is left out: %v", errNotText)
	case strings.Trim(comment, "-=*_# ") != "":
		c.comments = append(c.comments, comment)
	}
}

func (c *converter) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf("line %d: ", c.line)+fmt.Sprintf(format, args...))
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// cutWord splits off the first word, and the blanks after it.
func cutWord(s string) (word, rest string) {
	if i := strings.IndexAny(s, blanks); i >= 0 {
		return s[:i], strings.TrimLeft(s[i:], blanks)
	}
	return s, ""
}
