package console

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry"
)

// field is one field of a job, as the editor shows it.
type field struct {
	Name, Label string
	// Control is "line", "text" for several lines, "list" for an item a line, "check" or "choice".
	Control     string
	Group       string
	Placeholder string
	Hint        string
	Choices     []choice
}

type choice struct{ Value, Meaning string }

var fields = []field{
	{"id", "Id", "line", "What", "nightly-report", "Your own name for the job. It cannot be changed.", nil},
	{"task", "Task", "line", "What", "", "The code that runs.", nil},
	{"description", "Description", "line", "What", "", "", nil},
	{"args", "Arguments", "text", "What", "{}", "JSON, given to the task. The task http takes url, method, headers and body.", nil},
	{"schedule", "Schedule", "line", "When", "0 9 * * MON-FRI", "Quartz, Spring or Unix cron, or @every 5m, @delay 30s, @at 2030-03-01 09:00, @in 10m, @manual.", nil},
	{"zone", "Time zone", "line", "When", "", "Such as Asia/Shanghai or GMT+08:00.", nil},
	{"calendar", "Calendar", "line", "When", "", "Due times on its days off are skipped.", nil},
	{"paused", "Paused", "check", "When", "", "", nil},
	{"start", "Start", "line", "Bounds", "2030-03-01 09:00", "In the job's zone.", nil},
	{"end", "End", "line", "Bounds", "2030-12-31 18:00", "In the job's zone.", nil},
	{"initial_delay", "Initial delay", "line", "Bounds", "30s", "Holds back the first run.", nil},
	{"expire", "Expire", "line", "Bounds", "1h", "Later than this, a run does not start at all.", nil},
	{"timeout", "Timeout", "line", "Failures and overlap", "5m", "Cancels an attempt that lasts longer.", nil},
	{"attempts", "Attempts", "line", "Failures and overlap", "", "For each due time. By default 1, or 10 for a one-off.", nil},
	{"misfire", "Misfire", "choice", "Failures and overlap", "once", "When it is over a minute late.", []choice{
		{"once", "run the latest due time"}, {"skip", "wait for the next"}, {"all", "run each, up to 100"},
	}},
	{"overlap", "Overlap", "choice", "Failures and overlap", "skip", "When it comes due while still running.", []choice{
		{"skip", "leave this due time out"}, {"queue", "run straight after"}, {"replace", "interrupt, and start anew"}, {"allow", "run side by side"},
	}},
	{"at_most_once", "At most once", "check", "Failures and overlap", "", "One attempt, and none after a crash.", nil},
	{"run_on", "Run on", "list", "Nodes and shards", "region=east", "A node name, IP address or label=value on each line.", nil},
	{"shard_args", "Shard arguments", "list", "Nodes and shards", "", "One on each line, from shard 0.", nil},
	{"shards", "Shards", "line", "Nodes and shards", "1", "Runs for each due time, spread over the nodes.", nil},
	{"broadcast", "Broadcast", "check", "Nodes and shards", "", "One run on every node.", nil},
}

// compared is the fields whose changes are shown: not the id, and one that only a source sets.
var compared = append(slices.Clone(fields[1:]), field{Name: "overwrite", Label: "Overwrite"})

// form holds a job's fields as text, by name.
type form map[string]string

func formOf(j belfry.Job) form {
	f := form{"args": pretty(j.Args), "start": wallTime(j.Start), "end": wallTime(j.End),
		"run_on": strings.Join(j.RunOn, "\n"), "shard_args": strings.Join(j.ShardArgs, "\n")}
	j.Args, j.Start, j.End, j.RunOn, j.ShardArgs = nil, time.Time{}, time.Time{}, nil, nil
	var rest map[string]json.RawMessage
	text, _ := j.MarshalJSON() // only Args can make either call fail
	_ = json.Unmarshal(text, &rest)
	for name, raw := range rest {
		value := string(raw) // stays so for a number or a boolean
		_ = json.Unmarshal(raw, &value)
		f[name] = value
	}
	return f
}

func wallTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02 15:04:05.999999999")
}

// typed returns text as it would come back from the field's control, less stray white space.
func (f field) typed(text string) string {
	if f.Control == "line" {
		return strings.TrimSpace(strings.NewReplacer("\r", "", "\n", "").Replace(text))
	}
	// A blank first line of shard arguments is shard 0's.
	return strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), " \t\n")
}

// set gives j the value that text stands for, by the same rules as the API.
func (f field) set(j *belfry.Job, text string) error {
	var value any = text
	switch {
	case f.Name == "args":
		j.Args = json.RawMessage(text)
		return nil
	case text == "":
		value = nil
	case f.Name == "run_on":
		value = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == ',' })
	case f.Control == "list":
		value = strings.Split(text, "\n")
	case f.Control == "check" || f.Name == "attempts" || f.Name == "shards":
		if value = json.RawMessage(text); !json.Valid([]byte(text)) {
			return &belfry.FieldError{Field: f.Name, Err: errors.New("must be a whole number")}
		}
	}
	patch, err := json.Marshal(map[string]any{f.Name: value})
	if err != nil {
		return err
	}
	return j.UnmarshalJSON(patch)
}

// difference is a field that has changed.
type difference struct{ Label, From, To string }

func differences(from, to belfry.Job) []difference { return formOf(from).to(formOf(to)) }

func (from form) to(to form) (list []difference) {
	for _, f := range compared {
		if a, b := from[f.Name], to[f.Name]; a != b {
			// Show where long values part, not the start that they share.
			if same := sharedPrefix(a, b); same > 120 {
				cut := strings.LastIndexAny(a[same-100:same], " \n,") + same - 99
				a, b = "…"+strings.ToValidUTF8(a[cut:], ""), "…"+strings.ToValidUTF8(b[cut:], "")
			}
			list = append(list, difference{f.Label, clip(300, a), clip(300, b)})
		}
	}
	return list
}

func sharedPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
