package main

import (
	"fmt"
	"strings"
)

// A step is a request or a command, with any text that its answer must hold.
type step struct{ do, body, want string }

const holidays = `{"year": 2026, "days": [{"name": "New Year", "date": "2026-01-01", "isOffDay": true}]}`

const days = `{"off": ["2026-01-01"]}`

// userFiles are in the directory where the commands run.
var userFiles = map[string]string{
	"jobs.yaml": `jobs: [{id: declared, schedule: "` + leapDay + `", task: exec, args: {command: "true"}}]`,
	"days.json": days,
	"crontab":   "30 2 * * * true\n",
}

// steps can be repeated: they remove what they make. KEY stands for the key of the job done's run.
func steps(server, token string, sqlite bool) (list []step) {
	job := func(id string) string { return pingJob(id, server) }
	// plain adds a step for each of the words, put in place of the * in do.
	plain := func(do, words string) {
		for word := range strings.SplitSeq(words, ",") {
			list = append(list, step{do: strings.Replace(do, "*", word, 1)})
		}
	}
	const filters = "recurring,one-off,running,late,paused,failing,problem,edited"

	list = append(list,
		step{do: "PUT /api/v1/jobs/probe", body: job("probe")},
		step{do: "PATCH /api/v1/jobs/probe", body: `{"description": "edited"}`, want: "edited"},
		step{do: "POST /api/v1/jobs", body: `{"jobs": [` + joined(10, func(i int) string { return job(jobID(i)) }) + `]}`},
		step{do: "GET /api/v1/jobs", want: "copy-"},
		step{do: "GET /api/v1/jobs?search=probe", want: "probe"},
		step{do: "GET /api/v1/jobs?task=exec", want: "declared"},
		step{do: "GET /api/v1/jobs/original", want: "original"},
		step{do: "GET /api/v1/runs", want: "copy-"},
		step{do: "GET /api/v1/runs?job=done", want: "succeeded"},
		step{do: "GET /api/v1/jobs/done/runs/KEY", want: "succeeded"},
		step{do: "PUT /api/v1/calendars/days", body: days},
		step{do: "PUT /api/v1/calendars/days/holiday-cn", body: holidays},
		step{do: "POST /api/v1/tokens", body: `{"name": "probe", "role": "viewer"}`},
		step{do: "POST /schedule/update/probe", body: "cron=0+0+1+29+2+?"},
	)
	plain("POST /schedule/*", "cancel/probe,restart/probe,list")
	plain("GET /api/v1/jobs?only=*", filters)
	plain("GET /api/v1/runs?*", "state=failed,task=absent,trouble=true")
	plain("GET /api/v1/*", "preview?schedule=@daily,audit,tasks,nodes,calendars,calendars/days,tokens,me,openapi.json")
	plain("GET /*", "healthz,readyz,metrics")
	plain("POST /api/v1/jobs/*", "probe/pause,probe/resume,probe/run,probe/stop,declared/reset")
	plain("POST /api/v1/*", "tasks/http/pause,tasks/http/resume,nodes/bench/drain,nodes/bench/disable,nodes/bench/enable")

	list = append(list,
		step{do: "GET /signin"},
		step{do: "POST /signin", body: "token=" + token},
		step{do: "GET /jobs", want: "copy-"},
		step{do: "GET /runs", want: "copy-"},
	)
	plain("GET /*", ",job?id=probe,run?job=done&key=KEY&attempt=1,edit?id=probe,nodes,tasks,calendars,audit,tokens")
	plain("POST /*", "signout")
	plain("DELETE /api/v1/*", "jobs/probe,calendars/days,tokens/probe")

	list = append(list,
		step{do: "belfry jobs --limit 100", want: "copy-"},
		step{do: "belfry jobs --limit 0 --json", want: "original"},
		step{do: "belfry runs", want: "copy-"},
		step{do: "belfry runs show done", want: "succeeded"},
	)
	plain("belfry jobs *", "put --file put.json,get cli,edit cli --description edited,pause cli,resume cli,run cli,stop cli,cancel cli,reset declared")
	plain("belfry *", "nodes,nodes drain bench,nodes disable bench,nodes enable bench,tasks,tasks pause http,tasks resume http,audit")
	plain("belfry *", "calendars put days days.json,calendars,calendars get days,calendars delete days,tokens create cli,tokens,tokens revoke cli")
	plain("belfry *", "next @daily,check jobs.yaml,import crontab crontab,schema postgres,version")
	if sqlite {
		plain("belfry *", "backup backup.db --db jobs.db")
	}
	return list
}

// pingJob is the JSON of a job that calls the server under test.
func pingJob(id, server string) string {
	return fmt.Sprintf(`{"id": %q, "schedule": %q, "task": "http", "args": {"url": "%s/healthz"}}`, id, leapDay, server)
}
