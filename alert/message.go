package alert

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

// kind is what an item reports.
type kind string

const (
	dead      kind = "node_dead"
	failed    kind = "failed"
	lost      kind = "lost"
	expired   kind = "expired"
	late      kind = "late"
	problem   kind = "problem"
	recovered kind = "recovered"
	test      kind = "test"
)

// kinds is the order of a message.
var kinds = []kind{dead, failed, lost, expired, late, problem, recovered, test}

// item is one line of a message. It is about a node, a job, a whole task or,
// with none of them, about whatever there was no room to name.
type item struct {
	Kind kind `json:"kind"`
	// Was is the kind that a recovery ends.
	Was  kind   `json:"was,omitempty"`
	Node string `json:"node,omitempty"`
	Task string `json:"task,omitempty"`
	Job  string `json:"job,omitempty"`
	// Example is one of the jobs of an item that is not about a single job.
	Example string `json:"example,omitempty"`
	Count   int    `json:"count"`
	Detail  string `json:"detail,omitempty"`
	// Time is that of the latest occurrence or, for lateness, the oldest due time.
	Time time.Time `json:"time"`
}

// key is the same for items that are told as one.
func (it item) key() string {
	return strings.Join([]string{string(it.Kind), string(it.Was), it.Node, it.Task, it.Job}, "\t")
}

// wider returns it as an item about its job's task, or else about nothing in particular.
func (it item) wider() item {
	if it.Job != "" {
		it.Example, it.Job = it.Job, ""
	} else {
		it.Task, it.Node = "", ""
	}
	return it
}

// plus returns the later of two items, with the count of both.
func (it item) plus(other item) item {
	n := it.Count + other.Count
	if other.Time.After(it.Time) {
		it = other
	}
	it.Count = n
	return it
}

// message is what one channel is sent at once. It stays the same on every attempt.
type message struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Items []item    `json:"items"`
}

func newMessage(items []item, now time.Time) *message {
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), b.Count-a.Count, cmp.Compare(a.key(), b.key()))
	})
	return &message{ID: "msg_" + rand.Text(), Time: now, Items: items}
}

// link returns the console's page for m: that of its one job, or else the overview.
func (m *message) link(base string) string {
	if base == "" {
		return ""
	}
	link, job := strings.TrimRight(base, "/")+"/", m.Items[0].Job
	if job == "" || slices.ContainsFunc(m.Items, func(it item) bool { return it.Job != job }) {
		return link
	}
	return link + "job?id=" + url.QueryEscape(job)
}

// linesPerKind keeps many failures from burying the rest of a message.
const linesPerKind = 10

// text writes m in at most limit bytes, leaving out the items that do not fit.
// All that may hold users' text goes through escape.
func (s *sender) text(m *message, limit int, escape *strings.Replacer) string {
	text, link := escape.Replace(s.words.title(m)), m.link(s.cfg.BaseURL)
	if link != "" {
		link = "\n" + link
	}
	left, shown := len(m.Items), map[kind]int{}
	more := func() string { return "\n" + fmt.Sprintf(s.words.more, left) }
	for _, it := range m.Items {
		if shown[it.Kind] == linesPerKind {
			continue
		}
		if line := "\n• " + escape.Replace(s.words.line(it, m.Time)); len(text)+len(line)+len(more())+len(link) <= limit {
			text += line
			shown[it.Kind]++
			left--
		}
	}
	if left > 0 {
		text += more()
	}
	return text + link
}

// oneLine returns the start of text, in about limit bytes, without line breaks
// or characters that do not print.
func oneLine(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return strings.Join(words, " ")
}
