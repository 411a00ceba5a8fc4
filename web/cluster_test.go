package web_test

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"
)

func TestTasksAndNodes(t *testing.T) {
	w := newSite(t)
	w.want(204, "POST tasks/quick/pause", "")
	w.want(200, "PUT jobs/a", `{"task":"quick","schedule":"@now"}`)
	w.want(200, "GET tasks", "").has(t, `{"name":"quick","paused":true,"nodes":["one"],"backlog":1`)
	w.want(204, "POST tasks/quick/resume", "")
	w.await("a", "succeeded")

	for _, step := range [][2]string{{"drain", "draining"}, {"disable", "disabled"}, {"enable", "active"}} {
		w.want(204, "POST nodes/one/"+step[0], "")
		w.want(200, "GET nodes", "").has(t, `"name":"one","state":"`+step[1]+`"`)
	}
	w.want(404, "POST nodes/two/drain", "")
	w.want(200, "GET audit", "").has(t, `"subject":"node one"`, `"subject":"task quick"`)
}

func TestCalendars(t *testing.T) {
	w := newSite(t)
	w.want(200, "GET calendars", "").has(t, `{"calendars":[]}`)
	w.want(400, "PUT calendars/c", `{"weekday":["mon"]}`).has(t, `did you mean \"weekdays\"`)
	w.want(400, "PUT calendars/c", `{"weekdays":"mon"}`).has(t, `"field":"weekdays"`)
	w.want(400, "PUT calendars/c", `{"off":["2027-02-30"]}`).has(t, "2027-02-30")
	w.want(400, "PUT calendars/c", `{"off":[{"day":"2027-02-03"}]}`).has(t, "day")
	w.want(400, "PUT calendars/c", `{"name":"d"}`).has(t, `"field":"name"`)
	w.want(200, "PUT calendars/c", `{"weekdays":["tue"]}`)
	w.want(200, "PUT calendars/c", w.want(200, "GET calendars/c", "").has(t, `"name":"c"`).body)
	for _, next := range decode[struct{ Next []time.Time }](w.want(200, "GET preview?schedule=@daily&calendar=c", "")).Next {
		if next.Weekday() != time.Tuesday {
			t.Errorf("%v is no Tuesday", next)
		}
	}
	w.want(200, "PUT jobs/a", `{"task":"quick","schedule":"@daily","calendar":"c"}`)
	w.want(400, "DELETE calendars/c", "").has(t, "follow")
	w.want(200, "DELETE jobs/a", "")
	w.want(204, "DELETE calendars/c", "")
	w.want(404, "GET calendars/c", "")

	const years = `{"year":2026,"days":[{"name":"元旦","date":"2026-01-01","isOffDay":true},{"name":"元旦","date":"2026-01-04","isOffDay":false}]}` +
		"\n\ufeff" + `{"year":2027,"days":[{"name":"元旦","date":"2027-01-01","isOffDay":true}]}`
	w.want(200, "PUT calendars/cn/holiday-cn", years)
	w.want(200, "GET calendars", "").has(t, `"years":[2026,2027]`, `"work":[{"date":"2026-01-04"`)
	w.want(400, "PUT calendars/cn/holiday-cn", "")
	w.want(400, "PUT calendars/cn/holiday-cn", "<html>")
}

func TestPreview(t *testing.T) {
	w := newSite(t)
	a := w.want(200, "GET preview?schedule=0+9+*+*+*&zone=Asia/Shanghai&count=3", "").has(t, "09:00", `T09:00:00+08:00"`)
	if next := decode[struct{ Next []time.Time }](a).Next; len(next) != 3 || next[1].Sub(next[0]) != 24*time.Hour {
		t.Errorf("the next times are %v", next)
	}
	w.want(200, "GET preview?schedule=@every+90s&lang=zh", "").has(t, "每 1 分钟 30 秒")
	w.want(200, "GET preview?schedule=@at+2100-03-01+09:00&zone=Asia/Tokyo", "").has(t, "Once, at 2100-03-01 09:00:00 +09:00")
	w.want(200, "GET preview?schedule=@manual", "").has(t, `"next":[]`)
	w.want(400, "GET preview?schedule=0+25+*+*+*", "").has(t, `"field":"schedule"`).lacks(t, `"job"`)
	w.want(400, "GET preview?schedule=@daily&count=1001", "").has(t, `"field":"count"`)
}

func TestOpenAPI(t *testing.T) {
	a := newSite(t).want(200, "GET openapi.json", "")
	type schema struct {
		Type       any
		Properties map[string]schema
	}
	doc := decode[struct {
		Components struct{ Schemas map[string]schema }
		Paths      map[string]map[string]struct {
			Parameters []struct{ Name, Description string }
			Responses  map[string]json.RawMessage
		}
	}](a)
	for _, ref := range regexp.MustCompile(`"#/components/schemas/(\w+)"`).FindAllStringSubmatch(a.body, -1) {
		if doc.Components.Schemas[ref[1]].Type == nil {
			t.Errorf("%s is not defined", ref[1])
		}
	}
	job := doc.Components.Schemas["JobInfo"].Properties
	for field, want := range map[string]any{"id": "string", "timeout": "string", "next": "string", "problem": "string", "attempts": "integer"} {
		if job[field].Type != want {
			t.Errorf("%s has the type %v, want %v", field, job[field].Type, want)
		}
	}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			for _, p := range op.Parameters {
				if p.Description == "" || len(op.Responses) < 2 {
					t.Errorf("%s %s: %s or the answer is not described", method, path, p.Name)
				}
			}
		}
	}
}
