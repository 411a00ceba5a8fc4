package console

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/calendar"
)

// calendarData is the stored calendars, and one year of one of them.
type calendarData struct {
	All              []calendar.Calendar
	Name             string
	Year, Prev, Next string
	Known            bool
	Months           []month
}

type month struct {
	Name string
	Days []date // from a Monday; those before the 1st are zero
}

type date struct {
	Day           int
	Class, Reason string
}

func (c *console) calendars(p *page) error {
	all, err := c.s.Calendars(p.ctx)
	if err != nil {
		return err
	}
	d := calendarData{All: all}
	if len(all) == 0 {
		return p.render(http.StatusOK, "calendars", d)
	}
	shown := all[max(0, slices.IndexFunc(all, func(cal calendar.Calendar) bool { return cal.Name == p.Query("name") }))]
	year, err := strconv.Atoi(p.Query("year"))
	if err != nil || year < 1970 || year > 2261 {
		year = c.now().In(c.zone()).Year()
	}
	days, err := shown.Compile()
	usual, usualErr := calendar.Calendar{Name: shown.Name, Weekdays: shown.Weekdays}.Compile()
	if err := errors.Join(err, usualErr); err != nil {
		return err
	}
	d.Name, d.Known, d.Months = shown.Name, days.Knows(year), months(year, days, usual)
	d.Year, d.Prev, d.Next = strconv.Itoa(year), strconv.Itoa(year-1), strconv.Itoa(year+1)
	return p.render(http.StatusOK, "calendars", d)
}

// months lays out a year, marking where days departs from the usual weekdays.
func months(year int, days, usual *calendar.Days) (all []month) {
	for t := time.Date(year, 1, 1, 12, 0, 0, 0, time.UTC); t.Year() == year; t = t.AddDate(0, 0, 1) {
		if t.Day() == 1 {
			all = append(all, month{t.Month().String(), make([]date, (t.Weekday()+6)%7)})
		}
		works, reason := days.Works(t)
		usually, usualReason := usual.Works(t)
		d := date{Day: t.Day(), Reason: reason}
		switch {
		case works && !usually:
			d.Class = "makeup"
		case !works && reason != usualReason:
			d.Class = "holiday"
		case !works:
			d.Class = "rest"
		}
		m := &all[len(all)-1]
		m.Days = append(m.Days, d)
	}
	return all
}

// loadCalendar stores a calendar made of uploaded holiday-cn files.
func (c *console) loadCalendar(p *page) error {
	var uploads []*multipart.FileHeader
	if form := p.r.MultipartForm; form != nil {
		uploads = form.File["files"]
	}
	name := strings.TrimSpace(p.r.PostFormValue("name"))
	cal, err := readCalendar(name, uploads)
	if err == nil {
		err = c.s.PutCalendar(p.ctx, cal)
	}
	if err != nil {
		return p.tell("calendars", note{Tone: "bad", Title: p.T("That did not work"), Detail: err.Error()})
	}
	return p.tell(link("calendars", "name", name), note{Tone: "good", Title: p.T("Saved: %s", name)})
}

func readCalendar(name string, uploads []*multipart.FileHeader) (calendar.Calendar, error) {
	texts := make([][]byte, len(uploads))
	for i, upload := range uploads {
		f, err := upload.Open()
		if err == nil {
			texts[i], err = io.ReadAll(f)
			f.Close()
		}
		if err != nil {
			return calendar.Calendar{}, err
		}
	}
	return calendar.FromHolidayCN(name, texts...)
}
