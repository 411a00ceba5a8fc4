// Package secret resolves references such as ${BELFRY_SECRET_NAME} from the
// environment, and keeps their values out of what is shown.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Prefix starts the name of every variable that holds a secret.
const Prefix = "BELFRY_SECRET_"

var reference = regexp.MustCompile(`\$\{` + Prefix + `\w+\}`)

// Mentioned reports whether text refers to a secret.
func Mentioned(text string) bool { return reference.MatchString(text) }

// Resolver expands references, and remembers the values in order to hide them.
// The zero value is ready to use.
type Resolver struct {
	err    error
	hidden []string
	hider  *strings.Replacer
}

// Expand replaces each reference in text with its value, passed through escape
// if that is not nil. Err reports a variable that is not set.
func (r *Resolver) Expand(text string, escape func(string) string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		name := ref[2 : len(ref)-1]
		value := os.Getenv(name)
		if value == "" && r.err == nil {
			r.err = fmt.Errorf("the variable %.100s is not set in this node's environment", name)
		}
		if r.Conceal(value); escape != nil {
			return escape(value)
		}
		return value
	})
}

// Err returns the first failure of Expand.
func (r *Resolver) Err() error { return r.err }

// Conceal makes Hide remove value, in the encodings in which it is commonly echoed.
func (r *Resolver) Conceal(value string) {
	if value = strings.TrimSpace(value); value == "" || slices.Contains(r.hidden, value) {
		return
	}
	r.hidden = append(r.hidden, value, url.QueryEscape(value), url.PathEscape(value), InJSON(value), base64.RawStdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		const telling = 4 // a shorter line, such as a brace, is no secret by itself
		if line = strings.TrimSpace(line); len(line) >= telling {
			r.hidden = append(r.hidden, line)
		}
	}
	slices.SortFunc(r.hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	r.hider = nil
}

// Hide returns text with a mark in the place of each concealed value.
func (r *Resolver) Hide(text string) string {
	if len(r.hidden) == 0 {
		return text
	}
	if r.hider == nil {
		var pairs []string
		for _, value := range r.hidden {
			pairs = append(pairs, value, "[hidden]")
		}
		r.hider = strings.NewReplacer(pairs...)
	}
	return r.hider.Replace(text)
}

// Longest returns the length of the longest text that Hide removes. Whoever
// cuts text before hiding must allow for it.
func (r *Resolver) Longest() int {
	if len(r.hidden) == 0 {
		return 0
	}
	return len(r.hidden[0])
}

// InJSON escapes value for the inside of a JSON string.
func InJSON(value string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}
