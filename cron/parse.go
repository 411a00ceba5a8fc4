package cron

import (
	"errors"
	"fmt"
	"strings"

	"github.com/belfry/belfry/internal/plain"
)

// maxLength leaves room to list every value of all seven fields.
const maxLength = 4096

// A dialect is what differs between the three grammars.
type dialect struct {
	prefix               string
	minFields, maxFields int
	layout               string
	month, weekday       *field
}

var (
	quartz = &dialect{"quartz:", 6, 7, "Quartz has 6 or 7 (second minute hour day month weekday [year])", quartzMonthField, quartzWeekdayField}
	spring = &dialect{"spring:", 6, 6, "Spring has 6 (second minute hour day month weekday)", monthField, springWeekdayField}
	unix   = &dialect{"unix:", 5, 5, "Unix has 5 (minute hour day month weekday)", monthField, unixWeekdayField}
)

var macros = map[string]string{
	"@yearly":   "0 0 1 1 *",
	"@annually": "0 0 1 1 *",
	"@monthly":  "0 0 1 * *",
	"@weekly":   "0 0 * * 0",
	"@daily":    "0 0 * * *",
	"@midnight": "0 0 * * *",
	"@hourly":   "0 * * * *",
}

// Parse reads five, six or seven fields, or a macro such as @daily. A dialect
// (quartz:, spring: or unix:) and a zone (CRON_TZ=Asia/Shanghai or TZ=UTC) may
// come first, in either order. Odd spaces, full-width characters and typographic
// dashes are read as their plain forms. The limit is 4,096 bytes.
//
// An expression that can never fire, such as 30 February, is not an error: it
// has no next time. Every error is an [*Error].
func Parse(s string) (*Expr, error) {
	if len(s) > maxLength {
		return nil, &Error{Reason: fmt.Sprintf("the expression is %d bytes long; the limit is %d", len(s), maxLength)}
	}
	p := parser{e: &Expr{text: plain.Text(s)}}
	if err := p.parse(); err != nil {
		return nil, err
	}
	return p.e, nil
}

// The places of the fields in parser.fields.
const (
	atSecond = iota
	atMinute
	atHour
	atDate
	atMonth
	atWeekday
	atYear
)

type parser struct {
	e       *Expr
	dialect *dialect
	fields  [7]string
}

func (p *parser) parse() error {
	body, err := p.readHead(p.e.text)
	if err != nil {
		return &Error{Expr: p.e.text, Reason: err.Error()}
	}
	guessed := p.dialect == nil
	if err := p.split(body); err != nil {
		return &Error{Expr: p.e.text, Reason: err.Error()}
	}
	if err := p.readFields(); err != nil {
		return err
	}
	switch {
	case p.dialect == quartz && !isAny(p.fields[atDate]) && !isAny(p.fields[atWeekday]):
		return p.fail(atWeekday, errors.New("in Quartz only one of the day of month and the weekday can be given; write ? for the other, or use spring: to require both"))
	case guessed && p.dialect == spring && (p.fields[atDate] == "?" || p.fields[atWeekday] == "?"):
		if err := p.compareWithQuartz(); err != nil {
			return err
		}
	}
	p.e.days.either = p.dialect == unix && !isAny(p.fields[atDate][:1]) && !isAny(p.fields[atWeekday][:1])
	p.e.days.simplify()
	return nil
}

// readHead takes the dialect and the zone off the front of s.
func (p *parser) readHead(s string) (body string, err error) {
	for s != "" && s[0] >= 'A' { // fields and macros start with a digit or a mark
		end := strings.IndexAny(s, ":= ")
		if end < 0 || s[end] == ' ' {
			break
		}
		key, rest := s[:end+1], strings.TrimPrefix(s[end+1:], " ")
		if s[end] == ':' {
			s, err = rest, p.setDialect(key)
		} else {
			var name string
			name, s = cut(rest, ' ')
			err = p.setZone(key, name)
		}
		if err != nil {
			return "", err
		}
	}
	return s, nil
}

func (p *parser) setDialect(prefix string) error {
	if p.dialect != nil {
		return errors.New("the dialect is given twice; keep one prefix")
	}
	for _, d := range [...]*dialect{quartz, spring, unix} {
		if strings.EqualFold(prefix, d.prefix) {
			p.dialect = d
			return nil
		}
	}
	return fmt.Errorf("unknown dialect %q; put quartz:, spring: or unix: in front, or nothing", prefix)
}

func (p *parser) setZone(key, name string) (err error) {
	switch {
	case !strings.EqualFold(key, "CRON_TZ=") && !strings.EqualFold(key, "TZ="):
		return fmt.Errorf("unknown setting %q; only CRON_TZ= or TZ= can come before the fields", key)
	case p.e.zone != nil:
		return errors.New("the zone is given twice; keep one")
	}
	p.e.zone, err = LoadZone(strings.Trim(name, `"'`))
	return err
}

// split puts each field in its place, and settles the dialect.
func (p *parser) split(body string) error {
	if body == "" {
		return errors.New(`there are no fields; write some, such as "30 2 * * *", or a macro such as @daily`)
	}
	if body[0] == '@' {
		if body = macros[strings.ToLower(body)]; body == "" {
			return errors.New("unknown macro; write @yearly, @annually, @monthly, @weekly, @daily, @midnight or @hourly, with nothing after it")
		}
		p.dialect = unix
	}
	n := strings.Count(body, " ") + 1
	switch d := p.dialect; {
	case d != nil && (n < d.minFields || n > d.maxFields):
		return fmt.Errorf("found %s, but %s", plural(n, "field"), d.layout)
	case d != nil:
	case n == 5:
		p.dialect = unix
	case n == 6:
		p.dialect = spring
	case n == 7:
		p.dialect = quartz
	default:
		return fmt.Errorf("found %s; write 5 (minute hour day month weekday), 6 (second first) or 7 (year last), with spaces between fields only", plural(n, "field"))
	}
	p.fields[atSecond] = "0"
	for i := p.firstField(); body != ""; i++ {
		p.fields[i], body = cut(body, ' ')
	}
	return nil
}

func (p *parser) firstField() int {
	if p.dialect == unix {
		return atMinute
	}
	return atSecond
}

func (p *parser) readFields() (err error) {
	e := p.e
	if e.seconds, err = secondField.read(p.fields[atSecond], nil); err != nil {
		return p.fail(atSecond, err)
	}
	if e.minutes, err = minuteField.read(p.fields[atMinute], nil); err != nil {
		return p.fail(atMinute, err)
	}
	if e.hours, err = hourField.read(p.fields[atHour], nil); err != nil {
		return p.fail(atHour, err)
	}
	if e.days.dates, err = dateField.read(p.fields[atDate], &e.days); err != nil {
		return p.fail(atDate, err)
	}
	if e.months, err = p.dialect.month.read(p.fields[atMonth], nil); err != nil {
		return p.fail(atMonth, err)
	}
	if err = e.days.readWeekdays(p.fields[atWeekday], p.dialect.weekday); err != nil {
		return p.fail(atWeekday, err)
	}
	if e.years, err = readYears(p.fields[atYear]); err != nil {
		return p.fail(atYear, err)
	}
	return nil
}

// compareWithQuartz refuses what has been read as Spring if Quartz would run it
// at other times. What Quartz cannot read at all, such as weekday 0, is Spring.
func (p *parser) compareWithQuartz() error {
	const format = "%q means %s in Quartz but %s in Spring; %s, or put quartz: or spring: in front"
	asSpring, asQuartz := p.e.days, p.e.days
	asQuartz.nth, asQuartz.last = [5]uint8{}, 0
	switch err := asQuartz.readWeekdays(p.fields[atWeekday], quartz.weekday); {
	case errors.Is(err, errNamedStep):
		return p.fail(atWeekday, err)
	case err != nil:
		return nil //nolint:nilerr // only Spring can read it
	}
	asSpring.simplify()
	asQuartz.simplify()
	if asSpring != asQuartz {
		return p.fail(atWeekday, fmt.Errorf(format, p.fields[atWeekday],
			englishWeekdays(asQuartz), englishWeekdays(asSpring), "write weekday names, such as MON-FRI or MON,WED"))
	}
	if months, err := quartz.month.read(p.fields[atMonth], nil); err == nil && months != p.e.months {
		return p.fail(atMonth, fmt.Errorf(format, p.fields[atMonth],
			englishMonths(months), englishMonths(p.e.months), "write month numbers"))
	}
	return nil
}

func (p *parser) fail(at int, err error) error {
	names := [...]string{"second", "minute", "hour", "day of month", "month", "weekday", "year"}
	return &Error{Expr: p.e.text, Field: names[at], Position: at - p.firstField() + 1, Reason: err.Error()}
}

func isAny(field string) bool { return field == "*" || field == "?" }

// cut splits s around the first sep. On a few bytes it is quicker than strings.Cut.
func cut(s string, sep byte) (before, after string) {
	for i := range len(s) {
		if s[i] == sep {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}
