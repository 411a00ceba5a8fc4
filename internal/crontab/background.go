package crontab

import (
	"regexp"
	"strings"
)

// waitLine makes a script wait for its background commands, and keeps its exit status.
const waitLine = "\nbelfry_status=$?; wait; exit $belfry_status"

var (
	// inert matches where an & starts nothing: escapes, quotes, other operators and a comment.
	inert = regexp.MustCompile(`\\.|'[^']*'|"(\\.|[^"\\])*"|&&|[<>|]&|\s#.*`)
	// inner matches an & at the end of a subshell, or of a script in quotes.
	inner = regexp.MustCompile(`&\s*\)|\s&\s*['"]`)
)

// keepBackground returns a command whose background work outlasts it, as under
// cron. To dash, &> is an & too.
func (c *converter) keepBackground(command string) string {
	if inner.MatchString(command) {
		c.note("what an inner shell starts with & is killed when the command ends; remove the &, or start it with setsid")
	}
	if strings.Contains(inert.ReplaceAllString(command, ""), "&") {
		c.note("a line is added that waits for what the command starts with &, which would otherwise be killed when the command ends")
		return command + waitLine
	}
	return command
}
