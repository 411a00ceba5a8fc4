package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/policy"
)

var errNotText = errors.New("it is not UTF-8 text; convert the file, for example with iconv")

var (
	userName     = regexp.MustCompile(`^[\w][\w.@-]*\$?(:[\w.-]+)?$`)
	sixthField   = regexp.MustCompile(`^[*?][\d/,-]*$`)
	numericRange = regexp.MustCompile(`(\d+)-(\d+)`)
	commonUsers  = []string{"root", "www-data", "nobody", "apache", "ubuntu"}
)

// addJob converts a line that has a schedule and a command.
func (c *converter) addJob(line string) error {
	if !isText(line) {
		return errNotText
	}
	line, unlogged := strings.CutPrefix(line, "-")
	schedule, rest := cutSchedule(line)
	expr, err := parseSchedule(schedule)
	if err != nil {
		return err
	}
	user, rest, err := c.cutUser(rest)
	if err != nil {
		return err
	}
	if option, after := cutWord(rest); option == "-n" || option == "-q" {
		rest, unlogged = after, true
	}
	command, stdin := splitPercent(rest)
	if strings.TrimSpace(command) == "" {
		return errors.New("there is no command")
	}

	otherUser := c.System && user != c.User
	if otherUser {
		c.note("paused: cron ran this as %s, but jobs run as the server's own user; run the server as %[1]s or put sudo -u %[1]s in the command, then remove paused", user)
	}
	if unlogged {
		c.note("the option that quietens cron's log or mail is left out: every run is recorded, and none is mailed")
	}
	c.noteMistakes(schedule, command, stdin != "")

	id := c.newID(user, command, stdin)
	command = c.keepBackground(command)

	c.jobs = append(c.jobs, job{
		ID:          id,
		Description: c.description(),
		Schedule:    text(expr.String()),
		Zone:        text(c.zone),
		Paused:      otherUser || c.badZone || c.lostVariable,
		Overlap:     "allow",
		Misfire:     "skip",
		Task:        "exec",
		Args:        c.args(command, stdin),
	})
	return nil
}

// description returns the comments above an entry, if a job can hold them.
func (c *converter) description() text {
	comments := strings.Join(c.comments, " ")
	if err := policy.CheckText("description", comments, policy.MaxDescription); err != nil {
		c.note("the comments above it are left out: %v", err)
		return ""
	}
	return text(comments)
}

func (c *converter) args(command, stdin string) args {
	const perVariable = 32 // what writing one costs beyond its text
	env := make(map[string]text, len(c.env))
	for name, value := range c.env {
		env[name] = text(value)
		c.copied += len(name) + len(value) + perVariable
	}
	return args{
		Command: text(command),
		Stdin:   text(stdin),
		Shell:   cmp.Or(env["SHELL"], "/bin/sh"),
		Dir:     cmp.Or(env["HOME"], "~"),
		Env:     env,
	}
}

// cutSchedule splits off a macro or five fields.
func cutSchedule(line string) (schedule, rest string) {
	if strings.HasPrefix(line, "@") {
		return cutWord(line)
	}
	var fields [5]string
	for i := range fields {
		fields[i], line = cutWord(line)
	}
	return strings.Join(fields[:], " "), line
}

func isEntry(line string) bool {
	schedule, _ := cutSchedule(line)
	_, err := cron.Parse("unix:" + schedule)
	return err == nil || schedule == "@reboot"
}

func parseSchedule(schedule string) (*cron.Expr, error) {
	switch {
	case strings.EqualFold(schedule, "@reboot"):
		return nil, errors.New("@reboot has no equivalent; start the command from a service, such as a systemd unit")
	case strings.HasPrefix(schedule, "export "):
		return nil, errors.New("cron has no export; write NAME=value")
	case strings.Contains(schedule, "="):
		return nil, errors.New("a variable is NAME=value, with quotes around the whole value or none of it")
	}
	expr, err := cron.Parse("unix:" + schedule)
	switch {
	case err != nil:
		return nil, err
	case expr.Next(time.Unix(0, 0).UTC()).IsZero():
		return nil, errors.New("its date never comes; use the schedule @manual for a job that runs only when asked")
	}
	return expr, nil
}

// cutUser splits off the user, if the crontab is of the kind that has one.
func (c *converter) cutUser(s string) (user, rest string, err error) {
	word, rest := cutWord(s)
	switch {
	case sixthField.MatchString(word):
		return "", "", errors.New("the schedule has more than cron's five fields")
	case !c.System:
		return "", s, nil
	case !userName.MatchString(word) || rest == "":
		return "", "", fmt.Errorf("a system crontab has a user and then a command, but this has %q; is it a user's crontab?", word)
	}
	return word, rest, nil
}

// splitPercent ends the command at its first %. The rest is its input, in which
// each % is a new line. In both, \% is a plain %.
func splitPercent(s string) (command, stdin string) {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '%':
			stdin = strings.NewReplacer(`\%`, "%", "%", "\n").Replace(s[i+1:])
			if stdin != "" && !strings.HasSuffix(stdin, "\n") {
				stdin += "\n"
			}
			return b.String(), stdin
		case strings.HasPrefix(s[i:], `\%`):
			i++
		case strings.HasPrefix(s[i:], `\\`): // the second escapes nothing
			b.WriteByte('\\')
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), ""
}

// noteMistakes points out what is carried over but probably not as intended.
func (c *converter) noteMistakes(schedule, command string, hasInput bool) {
	if word, rest := cutWord(command); !c.System && rest != "" && (word == c.User || slices.Contains(commonUsers, word)) {
		c.note("the command starts with %q, which looks like a user; is this a system crontab?", word)
	}
	unfinished := strings.HasSuffix(command, "+") || strings.Count(command, `"`)%2 == 1 || strings.Count(command, "'")%2 == 1
	if hasInput && unfinished {
		c.note(`as in cron, the first %% ends the command and starts its input; if that was not meant, write \%% and import again`)
	}
	for _, ends := range numericRange.FindAllStringSubmatch(schedule, -1) {
		from, _ := strconv.Atoi(ends[1]) // the schedule has been parsed, so both are small
		to, _ := strconv.Atoi(ends[2])
		if from > to {
			c.note("the range %s wraps round here, whereas most versions of cron match nothing with it", ends[0])
		}
	}
}
