package policy

import (
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on what a job holds.
const (
	MaxID          = 255
	MaxName        = 128
	MaxArgs        = 1 << 20
	MaxShards      = 1000
	MaxDescription = 4 << 10

	maxArgsDepth = 64
	maxRunOn     = 1000
	maxShardArgs = 64 << 10
	maxFanBytes  = 64 << 20
	maxAttempts  = 1_000_000
)

// sep joins the parts of lists, lanes and row ids, so no name may contain it.
const sep = "\x1f"

// Def is a job as its owner wrote it.
type Def struct {
	Spec
	Args string `json:"args,omitempty"`
}

// Spec is a job without its id and arguments. It is comparable, so that jobs
// which are alike share one Plan.
type Spec struct {
	Task         string        `json:"task"`
	Schedule     string        `json:"schedule"`
	Zone         string        `json:"zone"`
	Start        int64         `json:"start,omitempty"`
	End          int64         `json:"end,omitempty"`
	InitialDelay time.Duration `json:"initial_delay,omitempty"`
	Paused       bool          `json:"paused,omitempty"`
	Description  string        `json:"description,omitempty"`
	Timeout      time.Duration `json:"timeout,omitempty"`
	Attempts     int           `json:"attempts,omitempty"`
	Misfire      string        `json:"misfire,omitempty"`
	Expire       time.Duration `json:"expire,omitempty"`
	Overlap      string        `json:"overlap,omitempty"`
	AtMostOnce   bool          `json:"at_most_once,omitempty"`
	RunOn        List          `json:"run_on,omitempty"`
	Shards       int           `json:"shards,omitempty"`
	ShardArgs    List          `json:"shard_args,omitempty"`
	Broadcast    bool          `json:"broadcast,omitempty"`
	Calendar     string        `json:"calendar,omitempty"`
	Overwrite    string        `json:"overwrite,omitempty"`
	Source       string        `json:"source,omitempty"`
	Homebound    bool          `json:"homebound,omitempty"` // it goes to nodes that hold its source, while there are any
}

// List is a comparable list of strings.
type List string

// NewList packs the items of the named field.
func NewList(field string, items []string) (List, error) {
	for _, item := range items {
		if err := CheckText(field, item, maxShardArgs); err != nil {
			return "", err
		}
		if item == "" && field == "run_on" { // or the job would run anywhere
			return "", Invalid(field, "has an empty entry; name a node, or leave the field out")
		}
	}
	return List(strings.Join(items, sep)), nil
}

// Items unpacks l.
func (l List) Items() []string {
	if l == "" {
		return nil
	}
	return strings.Split(string(l), sep)
}

// CheckText refuses text that is too long or that some store cannot keep.
func CheckText(field, text string, limit int) error {
	switch {
	case len(text) > limit:
		return Invalid(field, "is %d bytes long; the limit is %d", len(text), limit)
	case !utf8.ValidString(text):
		return Invalid(field, "is not valid UTF-8")
	case strings.IndexByte(text, 0) >= 0 || strings.Contains(text, sep):
		return Invalid(field, "contains the control character U+0000 or U+001F; remove it")
	}
	return nil
}

// CheckName is CheckText for a field that must not be empty.
func CheckName(field, name string, limit int) error {
	if name == "" {
		return Invalid(field, "is required")
	}
	return CheckText(field, name, limit)
}

func checkChoice(field, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return Invalid(field, "%.40q is not one of %s", value, strings.Join(choices, ", "))
}

func checkRange(field string, n, limit int) error {
	if n < 0 || n > limit {
		return Invalid(field, "%d is outside 1-%d", n, limit)
	}
	return nil
}

func checkDuration(field string, d time.Duration) error {
	if d < 0 {
		return Invalid(field, "%v is negative", d)
	}
	return nil
}

// check judges each field alone, and then the fields together.
func (s *Spec) check(kind Kind) error {
	for _, err := range []error{
		CheckName("task", s.Task, MaxName),
		CheckText("description", s.Description, MaxDescription),
		CheckText("calendar", s.Calendar, MaxName),
		checkDuration("initial_delay", s.InitialDelay),
		checkDuration("timeout", s.Timeout),
		checkDuration("expire", s.Expire),
		checkRange("attempts", s.Attempts, maxAttempts),
		checkRange("shards", s.Shards, MaxShards),
		checkChoice("misfire", s.Misfire, "once", "skip", "all"),
		checkChoice("overlap", s.Overlap, "skip", "queue", "replace", "allow"),
		checkChoice("overwrite", s.Overwrite, "always", "never"),
	} {
		if err != nil {
			return err
		}
	}
	sharded, shardArgs := s.Shards > 1 || s.Broadcast, len(s.ShardArgs.Items())
	switch {
	case s.End != 0 && s.End < s.Start:
		return Invalid("end", "is before start")
	case s.AtMostOnce && s.Attempts > 1:
		return Invalid("attempts", "at_most_once allows one attempt; drop one of the two")
	case s.Broadcast && s.Shards > 1:
		return Invalid("shards", "a broadcast job has one shard for each node; drop one of the two")
	case sharded && s.Overlap == "allow":
		return Invalid("overlap", "allow cannot be combined with shards or broadcast; use skip, queue or replace")
	case sharded && s.Misfire == "all":
		return Invalid("misfire", "all cannot be combined with shards or broadcast; use once or skip")
	case shardArgs > max(s.Shards, 1):
		return Invalid("shard_args", "names %d shards, but the job has %d; raise shards", shardArgs, max(s.Shards, 1))
	case len(s.ShardArgs) > maxShardArgs:
		return Invalid("shard_args", "is %d bytes long; the limit is %d", len(s.ShardArgs), maxShardArgs)
	case s.Calendar != "" && kind == Once:
		return Invalid("calendar", "a one-off has one time, which a calendar could only drop; choose a working day instead")
	}
	return nil
}

// checkArgs bounds d's arguments, which are JSON.
func (d *Def) checkArgs() error {
	switch size := len(d.Args); {
	case size > MaxArgs:
		return CheckText("args", d.Args, MaxArgs)
	case d.Shards > 1 && d.Shards <= MaxShards && size*d.Shards > maxFanBytes:
		return Invalid("args", "every shard gets a copy, which makes %d bytes; the limit is %d", size*d.Shards, maxFanBytes)
	case nestsOver(d.Args, maxArgsDepth): // JSON parsers have a limit, and one such job would spoil a whole listing
		return Invalid("args", "is nested over %d levels deep; flatten it, or pass it as a string", maxArgsDepth)
	}
	return nil
}

// nestsOver reports whether a JSON text has more than limit arrays and objects inside each other.
func nestsOver(text string, limit int) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= limit {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= limit; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > limit
}

// placement turns run_on into the form that lanes and nodes compare.
func placement(runOn List) (string, error) {
	if len(runOn) > maxRunOn {
		return "", CheckText("run_on", string(runOn), maxRunOn)
	}
	selectors := runOn.Items()
	for i, s := range selectors {
		if selectors[i] = Selector(s); selectors[i] == "" || strings.Contains(s, ",") {
			return "", Invalid("run_on", "%.40q is not a node name, an IP address or label=value; give several as a list", s)
		}
	}
	slices.Sort(selectors)
	text := strings.Join(slices.Compact(selectors), ",")
	return text, CheckText("run_on", text, maxRunOn)
}

// Selector returns the one spelling of a node name, address or label=value.
func Selector(s string) string {
	s = strings.TrimSpace(s)
	if key, value, ok := strings.Cut(s, "="); ok {
		return strings.TrimSpace(key) + "=" + strings.TrimSpace(value)
	}
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.Unmap().WithZone("").String()
	}
	return s
}
