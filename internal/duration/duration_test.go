package duration

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var readable = map[string]time.Duration{
	"0": 0, "0s": 0, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1h 12m": 72 * time.Minute,
	" 5 S ": 5 * time.Second, "1h\u00a012m": 72 * time.Minute, "1.5h": 90 * time.Minute, ".5d": 12 * time.Hour,
	"500ms": 500 * time.Millisecond, "2d": 48 * time.Hour, "3µs": 3000, "3us": 3000, "7ns": 7,
	"PT5S": 5 * time.Second, "p1d": day, "PT0.5S": 500 * time.Millisecond, "PT0,5S": 500 * time.Millisecond,
	"P1DT2H3M4S": day + 2*time.Hour + 3*time.Minute + 4*time.Second, "0.0000000019s": 1,
	"106751d23h47m16.854775807s": math.MaxInt64,
}

func TestParse(t *testing.T) {
	for s, want := range readable {
		if got, err := Parse(s); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v; want %v", s, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for s, want := range map[string]string{
		"": "such as 90s", "5000": "5000s or 5000ms", "1.5": "ambiguous", "-5s": "negative", "PT-5S": "negative",
		"1h30": "such as 90s", "s": "such as 90s", "1.2.3s": "such as 90s", "5 sec": "units d, h, m, s",
		"P": "ISO 8601", "PT": "ISO 8601", "P1DT": "ISO 8601", "P5S": "ISO 8601", "PT1D": "ISO 8601",
		"P1M": "count days", "P1Y": "count days", "2w": "count days",
		"106752d": "292 years", "106751d23h47m16.854775808s": "292 years", "99999999999999999999ns": "292 years",
		strings.Repeat("1s", 65): "the limit is 128",
	} {
		if _, err := Parse(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): error %v; want one with %q", s, err, want)
		}
	}
}

func TestFormat(t *testing.T) {
	for _, s := range []string{"0s", "30m", "1h30m", "2d", "1.5s", "500ms", "1d5s", "1m500ms", "1.5us"} {
		if d, _ := Parse(s); Format(d) != s {
			t.Errorf("Format(%v) = %q; want %q", d, Format(d), s)
		}
	}
	if got, want := Format(math.MinInt64), "-106751d23h47m16.854775808s"; got != want {
		t.Errorf("Format(MinInt64) = %q; want %q", got, want)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		wantRoundTrip(t, time.Duration(r.Int64()>>r.IntN(63)))
	}
}

func FuzzParse(f *testing.F) {
	for s := range readable {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if d, err := Parse(s); err == nil {
			wantRoundTrip(t, d)
		}
	})
}

func wantRoundTrip(t *testing.T, d time.Duration) {
	t.Helper()
	if got, err := Parse(Format(d)); got != d || err != nil {
		t.Errorf("Parse(%q) = %v, %v; want %v", Format(d), got, err, d)
	}
}
