// Package calendar says which days are working days: the usual weekdays, less
// the days off, plus the make-up days that are worked in exchange.
package calendar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A Calendar is a named set of working days, as written in a file or sent to
// the API. [Calendar.Compile] checks it and makes it usable.
type Calendar struct {
	Name string `json:"name"`

	// Weekdays are worked unless Off says otherwise: "mon" or "Monday" and so
	// on, in any case. Empty means Monday to Friday.
	Weekdays []string `json:"weekdays,omitempty"`

	// Off and Work are the exceptions. No date can be in both.
	Off  []Day `json:"off,omitempty"`
	Work []Day `json:"work,omitempty"`

	// Years are those whose exceptions are all listed. Empty means each year
	// that has a date in Off or Work, or every year if there are no dates.
	Years []int `json:"years,omitempty"`
}

// A Day is a date, "2026-01-01", or a range that includes both its ends,
// "2026-10-01..2026-10-07". In JSON it is an object, or just the date.
type Day struct {
	Date string `json:"date"`
	Name string `json:"name,omitempty"` // shown in the reason for a day off
}

// UnmarshalJSON reads either form of a Day, and refuses unknown fields.
func (d *Day) UnmarshalJSON(data []byte) error {
	type object Day // without this method
	var day object
	var err error
	if bytes.HasPrefix(data, []byte(`"`)) {
		err = json.Unmarshal(data, &day.Date)
	} else {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.DisallowUnknownFields()
		err = dec.Decode(&day)
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("cannot read %.60s", data)
	}
	if err != nil {
		return fmt.Errorf(`%w; write a day as "2026-01-01" or {"date": "2026-01-01", "name": "New Year"}`, err)
	}
	*d = Day(day)
	return nil
}
