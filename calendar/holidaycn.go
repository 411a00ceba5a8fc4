package calendar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A cnFile is one year's file in the holiday-cn format.
type cnFile struct {
	Year int     `json:"year"`
	Days []cnDay `json:"days"`
}

type cnDay struct {
	Name string `json:"name"`
	Date string `json:"date"`
	Off  *bool  `json:"isOffDay"`
}

// FromHolidayCN merges yearly JSON files of China's public holidays, in the
// format of github.com/NateScarlet/holiday-cn, into one calendar.
//
// A file makes its own year known, even if it also lists days of the December
// before. One with no days was published ahead of the government's notice, and
// leaves its year unknown; it is an error if no file has any. Where files
// disagree about a date, the later year's wins.
func FromHolidayCN(name string, files ...[]byte) (Calendar, error) {
	var years []cnFile
	for i, data := range files {
		f, err := readCN(data)
		if err != nil {
			return Calendar{}, fmt.Errorf("calendar %q: file %d is not holiday-cn JSON: %w", name, i+1, err)
		}
		if len(f.Days) > 0 {
			years = append(years, f)
		}
	}
	if len(years) == 0 {
		return Calendar{}, fmt.Errorf("calendar %q: no file lists any days; add a year whose holidays have been announced", name)
	}
	slices.SortStableFunc(years, func(a, b cnFile) int { return cmp.Compare(a.Year, b.Year) })

	c := Calendar{Name: name}
	days := map[string]cnDay{}
	for _, f := range years {
		c.Years = append(c.Years, f.Year)
		for _, day := range f.Days {
			days[day.Date] = day
		}
	}
	c.Years = slices.Compact(c.Years)
	for _, date := range slices.Sorted(maps.Keys(days)) {
		if day := days[date]; *day.Off {
			c.Off = append(c.Off, Day{Date: date, Name: day.Name})
		} else {
			c.Work = append(c.Work, Day{Date: date, Name: day.Name})
		}
	}
	if _, err := c.Compile(); err != nil {
		return Calendar{}, err
	}
	return c, nil
}

func readCN(data []byte) (f cnFile, err error) {
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &f); err != nil {
		return f, err
	}
	if f.Year == 0 || f.Days == nil {
		return f, errors.New(`it needs "year" and "days"`)
	}
	for i, day := range f.Days {
		if day.Off == nil {
			return f, fmt.Errorf(`days[%d] needs "isOffDay"`, i)
		}
		if _, _, err := parseRange(day.Date); err != nil {
			return f, fmt.Errorf("days[%d]: %w", i, err)
		}
	}
	return f, nil
}
