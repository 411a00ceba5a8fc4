package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/policy"
)

type calendarList struct {
	Calendars []calendar.Calendar `json:"calendars"`
}

func (h *server) listCalendars(c *call) (calendarList, error) {
	all, err := h.s.Calendars(c.ctx)
	return calendarList{append([]calendar.Calendar{}, all...)}, err
}

func (h *server) getCalendar(c *call) (none calendar.Calendar, _ error) {
	all, err := h.s.Calendars(c.ctx)
	if err != nil {
		return none, err
	}
	for _, cal := range all {
		if cal.Name == c.path["name"] {
			return cal, nil
		}
	}
	return none, fmt.Errorf("calendar %.128q: %w", c.path["name"], belfry.ErrNotFound)
}

func (h *server) putCalendar(c *call) (cal calendar.Calendar, _ error) {
	if err := c.decode(&cal); err != nil {
		return cal, err
	}
	name := c.path["name"]
	if cal.Name = cmp.Or(cal.Name, name); cal.Name != name {
		return cal, policy.Invalid("name", "is %.60q in the body; leave it out, or make it the same as in the path", cal.Name)
	}
	return cal, h.s.PutCalendar(c.ctx, cal)
}

// putHolidayCN reads one or more yearly files, one after another, as cat would join them.
func (h *server) putHolidayCN(c *call) (cal calendar.Calendar, _ error) {
	body, err := c.read(maxBody)
	if err != nil {
		return cal, err
	}
	body = bytes.ReplaceAll(body, []byte("\ufeff"), nil)
	var files [][]byte
	for dec := json.NewDecoder(bytes.NewReader(body)); ; {
		var file json.RawMessage
		if err := dec.Decode(&file); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return cal, notJSON(body, err)
		}
		files = append(files, file)
	}
	if cal, err = calendar.FromHolidayCN(c.path["name"], files...); err != nil {
		return cal, &belfry.FieldError{Field: "calendar", Err: err}
	}
	return cal, h.s.PutCalendar(c.ctx, cal)
}
