package calendar_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/calendar"
)

func compile(text string) (*calendar.Days, error) {
	var c calendar.Calendar
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return nil, err
	}
	return c.Compile()
}

func mustCompile(t *testing.T, text string) *calendar.Days {
	t.Helper()
	days, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return days
}

// wantReasons checks each date; an empty reason stands for a working day.
func wantReasons(t *testing.T, days *calendar.Days, reasons map[string]string) {
	t.Helper()
	for date, want := range reasons {
		// In UTC this is still the day before.
		at, err := time.Parse(time.RFC3339, date+"T00:30:00+08:00")
		if err != nil {
			t.Fatal(err)
		}
		if ok, reason := days.Works(at); ok != (want == "") || reason != want {
			t.Errorf("Works(%s) = %v, %q; want reason %q", date, ok, reason, want)
		}
	}
}

func TestWorks(t *testing.T) {
	wantReasons(t, mustCompile(t, `{
		"off": ["2026-1-1", {"date": "2026-10-01 .. 2026-10-07", "name": "国庆节"}],
		"work": ["2026-10-10"]
	}`), map[string]string{
		"2026-01-01": "day off", "2026-09-30": "", "2026-10-01": "day off: 国庆节", "2026-10-07": "day off: 国庆节",
		"2026-10-08": "", "2026-10-10": "", "2026-10-11": "Sunday", "2027-10-01": "", "2027-10-02": "Saturday",
	})
	wantReasons(t, mustCompile(t, `{"weekdays": ["SUN", " Monday", "tues"]}`), map[string]string{
		"2026-10-11": "", "2026-10-12": "", "2026-10-13": "", "2026-10-14": "Wednesday",
	})
}

func TestKnows(t *testing.T) {
	for text, want := range map[string][3]bool{
		`{}`: {true, true, true},
		`{"off": ["2025-01-01"], "work": ["2027-01-02"]}`:      {true, false, true},
		`{"off": ["2025-12-31..2026-01-02"], "years": [2026]}`: {false, true, false},
	} {
		d := mustCompile(t, text)
		if got := [3]bool{d.Knows(2025), d.Knows(2026), d.Knows(2027)}; got != want {
			t.Errorf("%s knows 2025 to 2027: %v; want %v", text, got, want)
		}
	}
}

func TestRefused(t *testing.T) {
	long := strings.Repeat("x", 256)
	for text, want := range map[string]string{
		`{"weekdays": ["mon", "mon-fri"]}`:                            "weekdays[1]",
		`{"weekdays": ["s"]}`:                                         "weekdays[0]",
		`{"off": ["2026-02-29"]}`:                                     `off[0]: "2026-02-29" is not a real date`,
		`{"work": ["2026-01-01.."]}`:                                  "work[0]",
		`{"off": [null]}`:                                             "off[0]",
		`{"off": [20260101]}`:                                         `cannot read 20260101; write a day as "2026-01-01"`,
		`{"off": [{"day": "2026-01-01"}]}`:                            `unknown field "day"`,
		`{"off": ["2026-01-02..2026-01-01"]}`:                         "backwards",
		`{"off": ["2026-01-01..2026-01-05"], "work": ["2026-01-04"]}`: "2026-01-04 is in both",
		`{"off": ["0001-01-01..9999-12-31"]}`:                         "limit of 50000 dates",
		`{"years": [26]}`:                                             "years[0]",
		`{"name": "` + long + `"}`:                                    "the limit is 255",
		`{"off": [{"date": "2026-01-01", "name": "` + long + `"}]}`:   "the limit is 255",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: error %v; want one with %q", text, err, want)
		}
	}
}

const (
	cn2023 = `{"$schema": "schema.json", "year": 2023, "papers": [], "days": [
		{"name": "元旦", "date": "2022-12-31", "isOffDay": true},
		{"name": "元旦", "date": "2023-01-02", "isOffDay": true},
		{"name": "春节", "date": "2023-01-28", "isOffDay": false}]}`
	cn2027 = `{"year": 2027, "papers": [], "days": []}`
)

func TestFromHolidayCN(t *testing.T) {
	c, err := calendar.FromHolidayCN("cn", []byte(cn2027), []byte("\ufeff"+cn2023), []byte(cn2023))
	if err != nil {
		t.Fatal(err)
	}
	stored, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	days := mustCompile(t, string(stored))
	wantReasons(t, days, map[string]string{
		"2022-12-31": "day off: 元旦", "2023-01-02": "day off: 元旦", "2023-01-28": "", "2027-01-01": "",
	})
	if days.Knows(2022) || !days.Knows(2023) || days.Knows(2027) {
		t.Errorf("known years are %v; want 2023 alone", c.Years)
	}
}

func TestFromHolidayCNPrefersTheLaterYear(t *testing.T) {
	earlier := `{"year": 2022, "days": [{"date": "2022-12-31", "isOffDay": false}]}`
	c, err := calendar.FromHolidayCN("cn", []byte(cn2023), []byte(earlier))
	if err != nil || c.Off[0].Date != "2022-12-31" || !reflect.DeepEqual(c.Years, []int{2022, 2023}) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestFromHolidayCNRefuses(t *testing.T) {
	for text, want := range map[string]string{
		cn2027:           "no file lists any days",
		"404: Not Found": "file 1 is not holiday-cn JSON",
		`{"name": "cn"}`: `needs "year" and "days"`,
		`{"year": 2026, "days": [{"date": "2026-01-01"}]}`:              "isOffDay",
		`{"year": 2026, "days": [{"date": "1 May", "isOffDay": true}]}`: "days[0]",
	} {
		if _, err := calendar.FromHolidayCN("cn", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v; want one with %q", text, err, want)
		}
	}
}
