package cron_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/cron"
)

func TestPastedText(t *testing.T) {
	const want = "0 0/5 9-17 1,15 * ?"
	for _, text := range []string{
		"  0\t0/5  9-17 1,15 * ?\r\n",
		"0\u00a00/5\u30009-17\u202f1,15\u2003* ?",
		"\ufeff0 0/5\u200b 9-\u200d17 \u200e1,15 *\ufe0f ?",
		"０ ０／５ ９－１７ １，１５ ＊ ？",
		"0 0∕5 9–17 1、15 ∗ ?",
		"0 0/5 9—17 1,15 * ?",
		"0 0/5 9−17 1,15 * ?",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("Parse(%q) reads as %q; want %q", text, got, want)
		}
	}
}

func TestSameMeaning(t *testing.T) {
	from := instant(t, "2027-01-01T00:00:00Z")
	for text, same := range map[string]string{
		"Quartz: 0 0 9 ? * 2":                   "0 9 * * MON",
		"quartz：0 0 9 * * 2":                    "0 9 * * MON",
		"0 0 9 ? * 2 *":                         "0 9 * * monday",
		"0 0 9 * * 2":                           "0 9 * * TUE",
		"0 0 9 ? * 1-7":                         "0 9 * * *",
		"0 0 9 ? * 0":                           "0 9 * * 7",
		"0 0 9 ? * L":                           "0 9 * * SAT",
		"0 9 * * 1/2":                           "0 9 * * MON,WED,FRI",
		"0 9 * * FRI-TUE/2":                     "0 9 * * FRI,SUN,TUE",
		"spring:0 0 9 * * /2":                   "0 9 * * MON,WED,FRI,SUN",
		"quartz:0 0 9 1 JUL/3 ?":                "0 9 1 JUL *",
		"quartz:@MIDNIGHT":                      "0 0 * * *",
		"CRON_TZ=Asia/Shanghai quartz:@daily":   "0 16 * * *",
		`spring:TZ="Asia/Shanghai" 0 0 0 * * *`: "0 16 * * *",
		"unix: CRON_TZ=GMT+08:00 0 0 * * *":     "0 16 * * *",
		"0 9 * * 1/99999999999999999999999999":  "0 9 * * 1",
	} {
		if got, want := answer(text, from), answer(same, from); got != want || got == "invalid" {
			t.Errorf("%q gives %s, but %q gives %s", text, got, same, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		text, field string
		position    int
		reason      string
	}{
		{"", "", 0, "no fields"},
		{"TZ=UTC", "", 0, "no fields"},
		{"CRON_TZ=", "", 0, "zone is empty"},
		{"TZ=Mars/Olympus @daily", "", 0, "unknown zone"},
		{"TZ=UTC CRON_TZ=UTC @daily", "", 0, "twice"},
		{"unix:unix:@daily", "", 0, "twice"},
		{"vixie:* * * * *", "", 0, "unknown dialect"},
		{"SHELL=sh * * * * *", "", 0, "unknown setting"},
		{"@reboot", "", 0, "@daily"},
		{"* * * *", "", 0, "found 4 fields"},
		{"spring:* * * * *", "", 0, "Spring has 6"},
		{strings.Repeat("1,", 3000), "", 0, "the limit is 4096"},
		{"5x 0 0 * * *", "second", 1, `cannot read "5x"`},
		{"1,,2 * * * *", "minute", 1, "extra comma"},
		{"0 */0 * * * ?", "minute", 2, "from 1 up"},
		{"H * * * *", "minute", 1, "hashed"},
		{"0 24 * * *", "hour", 2, "midnight is 0"},
		{"0 0 0 0W * ?", "day of month", 4, "1-31"},
		{"0 0 L-31 * *", "day of month", 3, "L-30"},
		{"0 0 0 1 ? *", "month", 5, "write *"},
		{"0 0 0 1 JAN/6 ?", "month", 5, "January in Quartz but January and July in Spring"},
		{"0 0 * * 1#6", "weekday", 5, "1 to 5"},
		{"quartz:0 0 0 ? * 0", "weekday", 6, "1 is Sunday"},
		{"quartz:0 0 0 1 * MON", "weekday", 6, "write ?"},
		{"quartz:0 0 0 ? * MON-FRI/2", "weekday", 6, "ignored by Quartz"},
		{"0 0 0 ? * MON-FRI/2", "weekday", 6, "ignored by Quartz"},
		{"0 0 15 ? * 2-6", "weekday", 6, "Monday to Friday in Quartz but Tuesday to Saturday in Spring"},
		{"0 0 15 ? * 6L", "weekday", 6, "the last Friday in Quartz but the last Saturday in Spring"},
		{"0 0 15 ? * */2", "weekday", 6, "quartz: or spring:"},
		{"0 0 0 * * ? 2030-2028", "year", 7, "write 2028-2030"},
		{"0 0 0 * * ? 27", "year", 7, "1970-2199"},
	} {
		_, err := cron.Parse(c.text)
		e, ok := errors.AsType[*cron.Error](err)
		if !ok || e.Field != c.field || e.Position != c.position || !strings.Contains(e.Reason, c.reason) {
			t.Errorf("Parse(%.40q): %v; want field %d (%s) and %q", c.text, err, c.position, c.field, c.reason)
		}
	}
}

func TestLongestListsFit(t *testing.T) {
	list := func(lo, hi int) string {
		var values []string
		for v := lo; v <= hi; v++ {
			values = append(values, strconv.Itoa(v))
		}
		return strings.Join(values, "，")
	}
	parse(t, strings.Join([]string{list(0, 59), list(0, 59), list(0, 23), list(1, 31), list(1, 12), "?", list(1970, 2199)}, " "))
}

func TestLoadZone(t *testing.T) {
	for name, want := range map[string]string{
		"UTC": "UTC Z", "GMT": "GMT Z", "Asia/Shanghai": "Asia/Shanghai +08:00", "Etc/GMT+8": "Etc/GMT+8 -08:00",
		"GMT+08:00": "GMT+08:00 +08:00", "GMT+8": "GMT+08:00 +08:00", "utc+8": "GMT+08:00 +08:00",
		"UTC-0330": "GMT-03:30 -03:30", "+5:45": "GMT+05:45 +05:45",
	} {
		loc := zone(t, name)
		if got := loc.String() + time.Unix(1.8e9, 0).In(loc).Format(" Z07:00"); got != want {
			t.Errorf("LoadZone(%q) = %s; want %s", name, got, want)
		}
	}
	for _, name := range []string{"", "Local", "localtime", "Asia", "Beijing", "GMT+", "GMT+19", "GMT+8:5", "GMT+8:60", "GMT+-8", "../UTC"} {
		if loc, err := cron.LoadZone(name); err == nil {
			t.Errorf("LoadZone(%q) = %v; want an error", name, loc)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range descriptions {
		f.Add(text, int64(1_800_000_000))
	}
	f.Add("TZ=Pacific/Apia quartz：０ 0 * 30 12 ? 2011", int64(1_325_000_000))
	loc := zone(f, "America/Santiago")
	f.Fuzz(func(t *testing.T, text string, unix int64) {
		e, err := cron.Parse(text)
		if err != nil {
			if _, ok := errors.AsType[*cron.Error](err); !ok {
				t.Fatalf("untyped error %v", err)
			}
			return
		}
		for _, lang := range []string{"en", "zh"} {
			if got := e.Describe(lang); strings.Contains(got, "%") || got != parse(t, e.String()).Describe(lang) {
				t.Fatalf("%v: bad or unstable description %q", e, got)
			}
		}
		from := time.Unix(unix%2e10, 0).In(loc)
		next := e.Next(from)
		if next.IsZero() {
			wantFirings(t, e, from, from.AddDate(2, 0, 0), nil)
		} else {
			wantFirings(t, e, from, next, []time.Time{next})
		}
	})
}
