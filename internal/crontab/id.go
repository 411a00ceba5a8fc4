package crontab

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"
)

var (
	separator = regexp.MustCompile(`&&|[;|]`)
	nonWord   = regexp.MustCompile(`[^\pL\pN]+`)

	// What comes before the work: whole commands, and words within one.
	preamble = regexp.MustCompile(`^(cd|test|\[\[?|sleep|\.|source|export|command|umask|if)$`)
	wrapper  = regexp.MustCompile(`^(env|exec|then|nice|ionice|nohup|sudo|timeout|flock|chronic|(ba|z|da)?sh|(python|php|perl|ruby|node)[\d.]*|\d+[smh]?|.*\.lock)$`)
)

// newID names a job after its program, with a digest that tells it from other
// uses of that program, in this crontab or another.
func (c *converter) newID(user, command, stdin string) text {
	digest := sha256.Sum256([]byte(user + "\x00" + strings.TrimSpace(command) + "\x00" + stdin))
	id := fmt.Sprintf("%s-%x", program(command), digest[:3])
	c.ids[id]++
	if n := c.ids[id]; n > 1 {
		id = fmt.Sprintf("%s-%d", id, n)
	}
	return text(id)
}

// program guesses which word of a command names its work. It only has to give
// something that a person will recognise.
func program(command string) string {
	for _, part := range separator.Split(command, -1) {
		for i, word := range strings.Fields(strings.Trim(part, " ({")) {
			name := path.Base(strings.Trim(word, `"'`))
			if i == 0 && preamble.MatchString(name) || strings.ContainsAny(word, "<>") {
				break
			}
			if word[0] == '-' || strings.Contains(word, "=") || wrapper.MatchString(name) {
				continue
			}
			name = nonWord.ReplaceAllString(strings.TrimSuffix(name, path.Ext(name)), "-")
			if name = strings.Trim(fmt.Sprintf("%.40s", strings.ToLower(name)), "-"); name != "" {
				return name
			}
		}
	}
	return "job"
}
