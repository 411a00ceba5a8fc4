package crontab

import (
	"regexp"
	"strings"

	"github.com/belfry/belfry/cron"
)

// settings are what the variables so far mean for the entries that follow.
type settings struct {
	env  map[string]string
	zone string

	// Entries are paused if they would run at the wrong time or without a variable.
	badZone, lostVariable bool
}

var (
	variableLine = regexp.MustCompile(`^("[^"=]+"|'[^'=]+'|[^\s="'][^\s=]*)\s*=\s*(?:("[^"]*"|'[^']*')|([^\s"'].*?))?\s*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,254}$`)
)

// parseVariable reads NAME = value. Quotes around either side keep its blanks;
// nothing is expanded or escaped, and a # is part of the value.
func parseVariable(line string) (name, value string, ok bool) {
	m := variableLine.FindStringSubmatch(line)
	if m == nil {
		return "", "", false
	}
	return unquote(m[1]), unquote(m[2]) + m[3], true
}

func unquote(s string) string {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		return s[1 : len(s)-1]
	}
	return s
}

func (c *converter) set(name, value string) {
	switch {
	case !isText(name + value):
		c.lostVariable = true
		c.note("variable %q is left out, and the jobs below it are paused: %v", name, errNotText)
		return
	case !variableName.MatchString(name):
		c.note("variable %q is left out; a name is letters, digits and underscores", name)
		return
	}
	switch name {
	case "CRON_TZ":
		c.setZone(value)
		return
	case "LOGNAME":
		c.note("LOGNAME is left out, as cron does not let a crontab change it")
		return
	case "MAILTO", "MAILFROM":
		if value != "" {
			c.note("%s has no effect: output is kept with each run instead of being mailed; set up alerts to hear of failures", name)
		}
	case "RANDOM_DELAY":
		c.note("RANDOM_DELAY has no effect: jobs start on time; give them different minutes to spread them out")
	case "TZ":
		if c.zone == "" {
			c.note("as in cron, TZ is passed to commands but does not move their schedules; CRON_TZ does")
		}
	}
	if strings.Contains(value, " #") || strings.Contains(value, "$"+name) || strings.Contains(value, "$HOME") || strings.HasPrefix(value, "~/") {
		c.note("as in cron, %s is taken literally: $, ~ and # mean nothing in a variable", name)
	}
	c.env[name] = value
}

func (c *converter) setZone(name string) {
	c.zone, c.badZone = "", false
	if name == "" {
		return
	}
	// The C library takes GMT+8 to be west of Greenwich, and a jobs file east.
	if area, _, _ := strings.Cut(name, "/"); strings.ContainsAny(area, "+-") {
		c.badZone = true
		c.note("the jobs below are paused: CRON_TZ %q counts hours west for cron, but east in a jobs file; give them an IANA zone, such as Asia/Shanghai", name)
		return
	}
	loc, err := cron.LoadZone(strings.TrimPrefix(name, ":"))
	if err != nil {
		c.badZone = true
		c.note("the jobs below are paused until they are given a zone: %v", err)
		return
	}
	c.zone = loc.String()
}
