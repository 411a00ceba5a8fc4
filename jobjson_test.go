package belfry_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

const fullJob = `{"id":"report","task":"report","args":{"big":12345678901234567890,"to":"财务"},"schedule":"0 9 * * *","zone":"Asia/Shanghai",` +
	`"start":"2080-01-01T00:00:00+08:00","end":"2090-01-01T00:00:00.5+08:00","initial_delay":"2d","paused":true,"description":"Daily",` +
	`"timeout":"1h30m","attempts":1,"misfire":"skip","expire":"1.5s","overlap":"queue","at_most_once":true,"run_on":["a","rack=1"],` +
	`"shards":2,"shard_args":["x","y"],"calendar":"office","overwrite":"never"}`

func TestJobJSONIsReadAsPeopleWriteIt(t *testing.T) {
	for in, want := range map[string]string{
		fullJob:                                 fullJob,
		`{"timeout": "PT90S", "expire": 0}`:     `{"timeout":"1m30s"}`,
		`{"start": "2030-03-01 09:00"}`:         `{"start":"2030-03-01 09:00:00"}`,
		`{"run_on": "a"}`:                       `{"run_on":["a"]}`,
		`{"run_on": "", "shard_args": ""}`:      `{}`,
		`{"shard_args": "1=Shanghai, 0=北京 ,"}`:  `{"shard_args":["北京","Shanghai"]}`,
		`{"args": null, "broadcast": true}`:     `{"broadcast":true}`,
		`{"args": [ 1, 2 ], "paused": false  }`: `{"args":[1,2]}`,
	} {
		var j belfry.Job
		err := json.Unmarshal([]byte(in), &j)
		if got, _ := json.Marshal(j); err != nil || string(got) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", in, got, err, want)
		}
	}
}

func TestJobJSONRefusals(t *testing.T) {
	for in, want := range map[string]string{
		`[]`:                          "job: must be an object",
		`{"id": "j", "shedule": ""}`:  `job "j": shedule: unknown field; did you mean "schedule"?`,
		`{"initialDelay": "1s"}`:      `did you mean "initial_delay"?`,
		`{"id": 42}`:                  "id: 42 must be text; put it in quotes",
		`{"timeout": 30}`:             "timeout: ",
		`{"attempts": "3"}`:           `attempts: "3" must be a whole number`,
		`{"paused": "yes"}`:           "must be true or false",
		`{"end": 1700000000}`:         "end: \"1700000000\" is not a time",
		`{"run_on": [1]}`:             "run_on: must be a list of texts",
		`{"shard_args": "Beijing"}`:   "is not SHARD=VALUE",
		`{"shard_args": "0=a,0=b"}`:   "shard 0 is named twice",
		`{"shard_args": "0=北京，1=上海"}`: "is not SHARD=VALUE",
	} {
		err := json.Unmarshal([]byte(in), new(belfry.Job))
		if _, ok := errors.AsType[*belfry.FieldError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a FieldError with %q", in, err, want)
		}
	}
}

func TestJobJSONIsAlsoAPatch(t *testing.T) {
	j := belfry.Job{ID: "j", Timeout: time.Second, RunOn: []string{"a", "b"}}
	before := j.Revision()
	err := json.Unmarshal([]byte(`{"timeout": null, "run_on": ["c"]}`), &j)
	if got, _ := json.Marshal(j); err != nil || string(got) != `{"id":"j","run_on":["c"]}` || j.Revision() == before {
		t.Errorf("got %s, %v, with revision %s after %s", got, err, j.Revision(), before)
	}
}

func TestJobInfoIsOneObjectInJSON(t *testing.T) {
	const text = `{"id":"j","paused":true,"state":"paused","next":"2030-01-01T09:00:00+08:00","problem":"a > b","source":"app","edited":["paused"],"declared":{"id":"j","args":"a && b"}}`
	var info belfry.JobInfo
	err := json.Unmarshal([]byte(text), &info)
	if got, _ := info.MarshalJSON(); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

// FuzzJobJSON checks that what is read is written and read back alike, and is then accepted or refused by field.
func FuzzJobJSON(f *testing.F) {
	f.Add(fullJob)
	f.Add(`{"args":"a && b"}`)
	f.Add(`{"id":"j","task":"t","schedule":"@in 1s","start":"2030-01-01 09:00","shard_args":"0=a","run_on":"::1"}`)
	s := fuzzed(f)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second belfry.Job
		if json.Unmarshal([]byte(text), &first) != nil {
			return
		}
		written, err := json.Marshal(first)
		if err = errors.Join(err, json.Unmarshal(written, &second)); err != nil || first.Revision() != second.Revision() {
			t.Fatalf("%s came back as %+v, %v", written, second, err)
		}
		preview(t, s, first)
	})
}

// FuzzSchedule checks that a schedule is refused by field, or has times that rise.
func FuzzSchedule(f *testing.F) {
	for _, schedule := range []string{"0/5 * * * * ?", "TZ=UTC", "@every 1h30m", "@delay PT5S", "@in 106751d", "@at 2027-03-14 02:30", "@at 2261-12-31t23:59z", "@trigger x"} {
		f.Add(schedule, "America/New_York")
	}
	s := fuzzed(f)
	f.Fuzz(func(t *testing.T, schedule, zone string) {
		preview(t, s, belfry.Job{ID: "j", Task: "t", Schedule: belfry.Schedule(schedule), Zone: zone})
	})
}

func fuzzed(f *testing.F) *belfry.Scheduler {
	s, err := belfry.New(belfry.Config{Zone: "UTC"})
	if err != nil {
		f.Fatal(err)
	}
	return s
}

func preview(t *testing.T, s *belfry.Scheduler, job belfry.Job) {
	times, err := s.Preview(context.Background(), job, 3)
	if _, ok := errors.AsType[*belfry.FieldError](err); err != nil && !ok {
		t.Fatalf("the refusal names no field: %v", err)
	}
	last := time.Unix(0, 0)
	for _, next := range times {
		if !next.After(last) {
			t.Fatalf("times do not rise: %v", times)
		}
		last = next
	}
}
