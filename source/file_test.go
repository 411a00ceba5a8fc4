package source_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/source"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func jobsOf(t *testing.T, text string) string {
	t.Helper()
	f, err := source.ReadFile(writeFile(t, t.TempDir(), "jobs.yaml", text))
	if err != nil {
		return err.Error()
	}
	data, err := json.Marshal(f.Jobs)
	must(t, err)
	return string(data)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const (
		clean = `jobs:
  - id: "日报😀"
    schedule: "*/5 * * * *"
    task: exec
    args:
      command: "a\nb\n"
  - id: b
    schedule: "@daily"
    task: exec
    args:
      command: |
        a
        b
`
		args = `"task":"exec","args":{"command":"a\nb\n"}`
		want = `[{"id":"日报😀",` + args + `,"schedule":"*/5 * * * *"},{"id":"b",` + args + `,"schedule":"@daily"}]`
	)
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"clean":     clean,
		"BOM":       "\ufeff" + clean,
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":  utf16(unicode.LittleEndian),
		"UTF-16BE":  utf16(unicode.BigEndian),
		"unquoted":  strings.NewReplacer(`"*/5 * * * *"`, "*/5 * * * *  # often", `"@daily"`, "@daily ").Replace(clean),
		"documents": "---\n# none\n---\n" + strings.Replace(clean, "  - id: b", "---\njobs:\n  - id: b", 1) + "...\n",
		"joined":    "\ufeff" + strings.Replace(clean, "  - id: b", "---\r\n\ufeffjobs:\n  - id: b", 1),
		"pasted":    strings.Replace(clean, "*/5 * * * *", "\u00a0＊/５\t* *\u3000* * ", 1),
		"bare":      strings.Replace(clean, `"*/5 * * * *"`, "*／5\u00a0*\u00a0* * *", 1),
		"list":      strings.TrimPrefix(clean, "jobs:\n"),
		"JSON":      "{\n\t\"jobs\": " + strings.NewReplacer("😀", `\ud83d\ude00`, "/", `\/`).Replace(want) + "\n}",
		"anchors": `defaults: &d {task: exec, schedule: "@daily", args: {command: "a\nb\n"}}
x-more: {anything: 1}
jobs:
  - {schedule: "*/5 * * * *", <<: *d, id: 日报😀}
  - <<: [*d]
    id: b`,
	} {
		if got := jobsOf(t, text); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestFileKeepsSpelling(t *testing.T) {
	const job = "- task: t\n  schedule: '@daily'\n  "
	const exec = "- id: a\n  task: exec\n  schedule: '@daily'\n  args:\n    "
	for text, want := range map[string]string{
		job + "id: 007":                          `"id":"007"`,
		job + "id: 1.10":                         `"id":"1.10"`,
		job + "id: no":                           `"id":"no"`,
		job + "id: 2027-03-01":                   `"id":"2027-03-01"`,
		job + "id: a\n  start: 2099-03-01 09:00": `"start":"2099-03-01 09:00:00"`,
		job + "id: a\n  zone: +08:00":            `"zone":"+08:00"`,
		job + "id: a\n  paused: Yes":             `"paused":true`,
		job + "id: a\n  attempts: 010":           `"attempts":10`,
		job + "id: a\n  run_on: 1.10":            `"run_on":["1.10"]`,
		job + "id: a\n  shard_args: 0=a":         `"shard_args":["a"]`,
		job + "id: a\n  shard_args: [01]":        `"shard_args":["01"]`,
		job + "id: a\n  args: [007, 1.10, no, 12:30, 12345678901234567890, true, '1', !!str 2, ~]": `[“007“,1.10,“no“,“12:30“,12345678901234567890,true,“1“,“2“,null]`,
		exec + "command: true\n    dir: ~\n    env: {A: 010, B: True}":                             `{"command":"true","dir":"~","env":{"A":"010","B":"True"}}`,
		exec + "command: cut -d'\t' x":                         `"cut -d'\t' x"`,
		exec + "command: |\n      schedule: @daily\n":          `"schedule: @daily\n"`,
		"- id: a\n  task: t\n  schedule: * * * ? * FRI#3":      `"schedule":"* * * ? * FRI#3"`,
		"zone: UTC\noverwrite: never\njobs:\n" + job + "id: a": `"zone":"UTC","overwrite":"never"`,
		"- id: a\n  task: t\n  schedule: - # off":              `"schedule":"-"`,
		"- id: a\n  task: t\n  schedule: quartz: 0 0 9 ? * 2":  `"schedule":"quartz: 0 0 9 ? * 2"`,
		"jobs: []": "null",
	} {
		if got := jobsOf(t, text); !strings.Contains(got, strings.ReplaceAll(want, "“", `"`)) {
			t.Errorf("%s\ngot %s, want %s", text, got, want)
		}
	}
}

func TestFileFaultsNameTheirLine(t *testing.T) {
	const job = "jobs:\n  - id: a\n    task: t\n    schedule: '@daily'\n"
	const http = "jobs:\n  - id: a\n    task: http\n    schedule: '@daily'\n    args:\n      method: GET\n"
	bomb := "x-0: &a0 [aaaaaaaa]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{"# nothing\n", ": the file is empty"},
		{"0 9 * * * ls\n", ":1: this is not a jobs file"},
		{"job:\n  - &a {id: a}", `:1: job: unknown field; did you mean "jobs"?`},
		{job + "    timeot: 5s", `:5: job "a": timeot: unknown field; did you mean "timeout"?`},
		{job + "    timeout: 5", `:5: job "a": timeout: `},
		{job + "    paused: maybe", `:5: job "a": paused: "maybe" must be true or false`},
		{job + "    task: u", ":5: task is already given on line 3"},
		{job + "---\n" + job, `:7: job "a" is already on line 2`},
		{strings.Replace(job, "'@daily'", "0 25 * * *", 1), `:4: job "a": schedule: cron`},
		{strings.Replace(job, "'@daily'", "TZ=UTC", 1), `:4: job "a": schedule: cron`},
		{job + "  - {id: b, schedule: */5 * * * *}", ":5: did not find expected alphabetic or numeric character; put a value in quotes"},
		{job + "    description: a: b", ":5: mapping values are not allowed"},
		{job + "    description: ! grep a", ":5: YAML takes ! for a tag"},
		{job + "    description: \"open\n    paused: true\n", ":5: found unexpected end of stream; a quotation mark"},
		{"zone:\u00a0UTC\n\n" + job, ":1: mapping values are not allowed in this context; the line has a no-break"},
		{"```yaml\n" + job, ":1: found character that cannot start any token; remove the Markdown fence"},
		{job + "\tpaused: true", ":5: found character that cannot start any token; indent with spaces"},
		{job + "    description: \xc8\xd5", ":5: this is not UTF-8"},
		{http + "      ulr: http://a", `:7: job "a": args: ulr: unknown field; did you mean "url"?`},
		{http + "      url: ftp://a", `:7: job "a": args: url: must start with http`},
		{http + "      headers: {Accept: text/html,text/plain}", `:7: "text/plain" has no value; inside { } a comma ends a value`},
		{job + "    a: 1", `:5: job "a": a: unknown field; the fields are`},
		{job + "zone: Mars/Olympus", ":5: zone: "},
		{job + "secret_hosts: [https://a]", ":5: secret_hosts: give a host"},
		{job + "alerts:\n  channels:\n    - typ: slack", `:7: alerts: channels: typ: unknown field; did you mean "type"?`},
		{"tables:\n  - table: a\n    scan: 5", ":3: tables: scan: "},
		{"tables:\n  - scan: 1s\n    table: a; DROP TABLE b", ":3: tables: table: "},
		{"tables:\n  - table: a\n  - table: a", ":3: tables: the source table:a is already on line 2"},
		{"tables:\n  - classes:\n      A: {task: exec}", ":3: tables: class A: args: command: is required"},
		{"calendars:\n  - name: a\n    off: [2027-02-30]", `:2: calendar "a": off[0]`},
		{"calendars:\n  - name: a\n    holiday_cn: missing.json", ":3: calendars: holiday_cn: open "},
		{"x-a: &a [*a]", ":1: the alias *a is inside its own anchor"},
		{bomb, "aliases expand the file past the limit of 64 MiB"},
		{"x-a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), ":1: values are nested deeper than the limit of 64"},
		{"x-a: " + strings.Repeat("[", 20_000), ":1: values are nested deeper than the limit of 64"},
		{"x-a: [" + strings.Repeat("1,", 500_001) + "]", "over the limit of 500000"},
		{"tables: [" + strings.Repeat("{},", 1001) + "]", "over the limit of 1000 tables"},
		{"calendars: [" + strings.Repeat("{},", 101) + "]", "over the limit of 100 calendars"},
		{strings.Repeat("#", 16<<20+1), "over the limit of 16 MiB"},
	} {
		if got := jobsOf(t, c[0]); !strings.Contains(got, c[1]) || !strings.Contains(got, "jobs.yaml:") {
			t.Errorf("%.200s\ngot  %.300s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestFileNamesAndHosts(t *testing.T) {
	const rest = "tables: [{}, {query: SELECT 1}]\nsecret_hosts: [API.test, 'b.test:443', '[::1]:81']"
	for text, want := range map[string]string{
		rest:                 "[file:night table:manage_ip_schedule_task table:night]",
		"name: ops\n" + rest: "[file:ops table:manage_ip_schedule_task table:ops]",
	} {
		f, err := source.ReadFile(writeFile(t, t.TempDir(), "night.yml", text))
		if must(t, err); fmt.Sprint(f.Sources()) != want {
			t.Errorf("got %v, want %s", f.Sources(), want)
		}
		for address, listed := range map[string]bool{
			"http://api.test:9": true, "https://b.test": true, "http://[::1]:81": true,
			"http://b.test": false, "http://x.api.test": false, "http://api.test.x": false, "http://[::1]": false,
		} {
			if u, _ := url.Parse(address); f.SecretHost(u) != listed {
				t.Errorf("%s: want listed = %v", address, listed)
			}
		}
	}
}
