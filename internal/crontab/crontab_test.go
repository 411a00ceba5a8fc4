package crontab

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/cron"
)

// convert returns the jobs as a reader of the YAML sees them.
func convert(t *testing.T, src string, opts Options) ([]job, []string) {
	t.Helper()
	result, err := Convert([]byte(src), opts)
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Jobs []job }
	if err := yaml.Load(result.YAML, &file, yaml.WithKnownFields()); err != nil {
		t.Fatalf("%v\n%s", err, result.YAML)
	}
	return file.Jobs, result.Notes
}

func convertOne(t *testing.T, src string) job {
	t.Helper()
	jobs, notes := convert(t, src, Options{})
	if len(jobs) != 1 {
		t.Fatalf("%q gives %d jobs, with notes %q", src, len(jobs), notes)
	}
	return jobs[0]
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestWholeFileHoweverSaved(t *testing.T) {
	src, want := readFile(t, "user.crontab"), readFile(t, "user.yaml")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(src)
	if err != nil {
		t.Fatal(err)
	}
	for i, saved := range []string{src, strings.TrimSpace(src), "\ufeff" + strings.ReplaceAll(src, "\n", "\r\n"), strings.ReplaceAll(src, "\n", "\r"), utf16} {
		if got, err := Convert([]byte(saved), Options{}); err != nil || string(got.YAML) != want {
			t.Errorf("form %d: error %v, and\n%s", i, err, got.YAML)
		}
	}
}

func TestPercent(t *testing.T) {
	for line, want := range map[string][2]text{
		`date +\%F`:        {"date +%F", ""},
		`cat%a%b`:          {"cat", "a\nb\n"},
		`cat%a\%\n%`:       {"cat", "a%\\n\n"},
		`cat%`:             {"cat", ""},
		`echo \\%in`:       {`echo \\`, "in\n"},
		`echo a\ b  # c \`: {`echo a\ b  # c \`, ""},
	} {
		if a := convertOne(t, "* * * * * "+line).Args; [2]text{a.Command, a.Stdin} != want {
			t.Errorf("%s: got %q and %q; want %q", line, a.Command, a.Stdin, want)
		}
	}
}

func TestBackground(t *testing.T) {
	for command, want := range map[string]struct{ waits, warns bool }{
		`run >/dev/null 2>&1 &`:          {waits: true},
		`run &>log`:                      {waits: true},
		`one&two`:                        {waits: true},
		`curl http://host/?a=1&b=2`:      {waits: true},
		`(run &) ; other`:                {waits: true, warns: true},
		`sh -c 'run &'`:                  {warns: true},
		`one && two 2>&1 <&- |& three`:   {},
		`curl 'h?a&b' "h?\"a & b" h?a\&`: {},
		`run # this & that`:              {},
	} {
		jobs, notes := convert(t, "@daily "+command, Options{})
		waits, warns := jobs[0].Args.Command == text(command+waitLine), strings.Contains(strings.Join(notes, ""), "inner shell")
		if waits != want.waits || warns != want.warns {
			t.Errorf("%s became %q, with notes %q; want %+v", command, jobs[0].Args.Command, notes, want)
		}
	}
}

func TestVariables(t *testing.T) {
	jobs, _ := convert(t, `@daily A=1 first
A = one two  
'B'=" it's "
C=
D=""
E=$A # "x"
null=no
HOME=/srv
CRON_TZ=Etc/GMT+8
@daily second
A=3
CRON_TZ=
@daily third`, Options{})
	want := map[string]text{"A": "one two", "B": " it's ", "C": "", "D": "", "E": `$A # "x"`, "null": "no", "HOME": "/srv"}
	if j := jobs[0]; j.Args.Env != nil || j.Args.Command != "A=1 first" || j.Args.Dir != "~" || j.Args.Shell != "/bin/sh" {
		t.Errorf("first job: %+v", j)
	}
	if j := jobs[1]; !reflect.DeepEqual(j.Args.Env, want) || j.Args.Dir != "/srv" || j.Zone != "Etc/GMT+8" {
		t.Errorf("second job: %+v", j)
	}
	if j := jobs[2]; j.Args.Env["A"] != "3" || j.Zone != "" {
		t.Errorf("third job: %+v", j)
	}
}

func TestNotes(t *testing.T) {
	system := Options{System: true, User: "root"}
	for _, c := range []struct {
		src   string
		opts  Options
		state string // of the job
		note  string
	}{
		{"@daily root run", system, "active", ""},
		{"MAILTO=\"\"\n@daily run", Options{}, "active", ""},
		{"@daily www-data run", system, "paused", "line 1: paused: cron ran this as www-data"},
		{"@daily /bin/run now", system, "absent", "a user's crontab?"},
		{"@daily run", system, "absent", "a user's crontab?"},
		{"@daily root run", Options{}, "active", "a system crontab?"},
		{"\n@reboot run", Options{}, "absent", "line 2: not imported: @reboot has no equivalent"},
		{"0~9 * * * * run", Options{}, "absent", "random"},
		{"0 25 * * * run", Options{}, "absent", "field 2 (hour)"},
		{"0 0 30 2 * run", Options{}, "absent", "never comes"},
		{"0 0 3 * * ? run", Options{}, "absent", "five fields"},
		{"* * * * *", Options{}, "absent", "no command"},
		{"@daily echo \xb1\xb8", Options{}, "absent", "not UTF-8"},
		{"export A=1", Options{}, "absent", "no export"},
		{`A="1`, Options{}, "absent", "quotes"},
		{"0 22-2 * * * run", Options{}, "active", "22-2 wraps"},
		{"@daily date +%F", Options{}, "active", `write \%`},
		{"-0 0 * * * -n run", Options{}, "active", "quietens"},
		{"# \xb1\xb8\n@daily run", Options{}, "active", "comment is left out"},
		{"A=\xb1\xb8\n@daily run", Options{}, "paused", "not UTF-8"},
		{"<<=1\n@daily run", Options{}, "active", "a name is"},
		{"CRON_TZ=Mars\n@daily run", Options{}, "paused", "unknown zone"},
		{"CRON_TZ=GMT+8\n@daily run", Options{}, "paused", "west"},
		{"TZ=UTC\n@daily run", Options{}, "active", "CRON_TZ does"},
		{"RANDOM_DELAY=9\n@daily run", Options{}, "active", "RANDOM_DELAY"},
		{"LOGNAME=x\n@daily run", Options{}, "active", "LOGNAME"},
		{"PATH=$PATH:/opt\n@daily run", Options{}, "active", "literally"},
	} {
		jobs, notes := convert(t, c.src, c.opts)
		state := "absent"
		if len(jobs) > 0 {
			state = map[bool]string{false: "active", true: "paused"}[jobs[0].Paused]
		}
		if state != c.state || len(notes) != min(len(c.note), 1) || !strings.Contains(strings.Join(notes, ""), c.note) {
			t.Errorf("%q: job %s, notes %q; want %s and %q", c.src, state, notes, c.state, c.note)
		}
	}
}

func TestIDs(t *testing.T) {
	for command, want := range map[string]string{
		"cd / && run-parts --report /etc/cron.hourly":            "run-parts",
		"test -x /usr/sbin/anacron || { cd / && logrotate x; }":  "logrotate",
		"A=1 flock -n /tmp/a.lock python3 /srv/Send_Mail.py now": "send-mail",
		"/srv/备份.sh":         "备份",
		"> /var/log/app.log": "job",
	} {
		if id := string(convertOne(t, "@daily "+command).ID); id[:len(id)-7] != want {
			t.Errorf("%s: id %s; want %s and a digest", command, id, want)
		}
	}
	id := convertOne(t, "@daily run a").ID
	jobs, _ := convert(t, "@daily run b\n@hourly run a\n@weekly run a", Options{})
	if jobs[0].ID == id || jobs[1].ID != id || jobs[2].ID != id+"-2" {
		t.Errorf("ids %s, %s and %s; the second should be %s", jobs[0].ID, jobs[1].ID, jobs[2].ID, id)
	}
}

func TestIsSystemPath(t *testing.T) {
	for path, want := range map[string]bool{
		"/etc/crontab": true, "/etc/cron.d/php": true, "backup/etc/cron.d/../crontab": true,
		"/var/spool/cron/crontabs/root": false, "/home/me/crontab": false, "-": false,
	} {
		if IsSystemPath(path) != want {
			t.Errorf("IsSystemPath(%q) = %v", path, !want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, src := range []string{
		strings.Repeat("\n", MaxSize+1),
		strings.Repeat("@daily run\n", maxEntries+1),
		strings.Repeat("junk\n", maxEntries+1),
		"A=" + strings.Repeat("x", 100_000) + strings.Repeat("\n@daily run", 100),
	} {
		if _, err := Convert([]byte(src), Options{}); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.20q: error %v; want a limit", src, err)
		}
	}
}

// Whatever the crontab, the result is a jobs file of valid jobs with distinct ids.
func FuzzConvert(f *testing.F) {
	f.Add(readFile(f, "user.crontab"), false)
	f.Add("A='b'\n17 * * * * root cd / && run-parts /etc/cron.hourly\n", true)
	f.Fuzz(func(t *testing.T, src string, system bool) {
		jobs, _ := convert(t, src, Options{System: system})
		var ids []text
		for _, j := range jobs {
			if _, err := cron.Parse(string(j.Schedule)); err != nil || slices.Contains(ids, j.ID) || len(j.ID) > 255 || j.Args.Command == "" {
				t.Fatalf("bad job %+v: %v", j, err)
			}
			ids = append(ids, j.ID)
		}
	})
}

// Commands and variables come back from the YAML exactly as they were.
func FuzzTextStaysText(f *testing.F) {
	for _, s := range []string{"null", "0x1F", "a: b # c", "*a", `"\"`, "\a\x1b\u0085\u2028\ufeff\U000e0001 \t", "a\rb", "{{x}}", "---", `\x41\`, "\r& 0"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if !isText(s) || strings.ContainsAny(s, "\n%'") {
			t.Skip()
		}
		a := convertOne(t, fmt.Sprintf("# %s\nA='%[1]s'\n@daily x%[1]sx", s)).Args
		if a.Env["A"] != text(s) || strings.TrimSuffix(string(a.Command), waitLine) != "x"+s+"x" {
			t.Fatalf("%q came back as %q and %q", s, a.Env["A"], a.Command)
		}
	})
}
