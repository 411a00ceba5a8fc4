package main

import (
	"fmt"
	"net/url"
	"strings"
)

// A step is a request or a command, with any text that its answer must hold.
type step struct {
	do, body, want string
	// once is for a step that copies out every job, and is too slow to repeat.
	once bool
}

const holidays = `{"year": 2026, "days": [{"name": "New Year", "date": "2026-01-01", "isOffDay": true}]}`

// upload is the console's form for a calendar.
const upload = "--part\r\nContent-Disposition: form-data; name=name\r\n\r\ndays\r\n" +
	"--part\r\nContent-Disposition: form-data; name=files; filename=2026.json\r\n\r\n" + holidays + "\r\n--part--\r\n"

const days = `{"off": ["2026-01-01"]}`

// userFiles are in the directory where the commands run. Alerts go to hook.
func userFiles(hook string) map[string]string {
	return map[string]string{
		"jobs.yaml":   `jobs: [{id: declared, schedule: "` + leapDay + `", task: exec, args: {command: "true"}}]`,
		"alerts.yaml": `alerts: {channels: [{type: webhook, url: "` + hook + `"}]}`,
		"days.json":   days,
		"crontab":     "30 2 * * * true\n",
	}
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
		step{do: "GET /api/v1/jobs?source=absent"},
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
	plain("GET /api/v1/*", "preview?schedule=@daily,audit,audit?job=probe,tasks,nodes,calendars,calendars/days,tokens,me,openapi.json")
	plain("GET /*", "healthz,readyz,metrics")
	plain("POST /api/v1/jobs/*", "probe/pause,probe/resume,probe/run,probe/stop,declared/reset")
	plain("POST /api/v1/*", "tasks/http/pause,tasks/http/resume,nodes/bench/drain,nodes/bench/disable,nodes/bench/enable")

	form := url.Values{"id": {"form"}, "reuse": {"form"}, "task": {"http"}, "schedule": {leapDay}, "args": {`{"url": "` + server + `/healthz"}`}}.Encode()
	list = append(list,
		step{do: "GET /signin"},
		step{do: "POST /signin", body: "token=" + token},
		step{do: "GET /jobs", want: "copy-"},
		step{do: "GET /jobs?q=probe", want: "probe"},
		step{do: "GET /runs", want: "copy-"},
		step{do: "POST /preview", body: form, want: "Feb"},
		step{do: "POST /edit", body: form, want: "Saved: form"},
		step{do: "POST /act?verb=pause&id=form&back=jobs", body: "confirmed=1", want: "Paused: form"},
		step{do: "POST /act?verb=cancel&id=form&back=jobs", body: "confirmed=1", want: "Cancelled: form"},
		step{do: "POST /calendars", body: upload, want: "Saved: days"},
		step{do: "POST /tokens", body: "name=form&role=viewer"},
		step{do: "POST /prefer?back=nodes", body: "theme=dark"},
	)
	plain("GET /*", ",job?id=probe,run?job=done&key=KEY&attempt=1,edit?id=probe,nodes,tasks,calendars,audit,tokens,console.css")
	plain("GET /?range=*", "1h,24h,7d")
	plain("GET /jobs?only=*", filters)
	plain("GET /runs?*", "state=failed,task=absent,until=2020-01-01T00:00")
	plain("POST /*", "signout")
	plain("DELETE /api/v1/*", "jobs/probe,calendars/days,tokens/probe,tokens/form")

	list = append(list,
		step{do: "belfry jobs --limit 100", want: "copy-"},
		step{do: "belfry jobs --limit 0 --json", want: "original", once: true},
		step{do: "belfry runs", want: "copy-"},
		step{do: "belfry runs show done", want: "succeeded"},
	)
	plain("belfry jobs *", "put --file put.json,get cli,edit cli --description edited,pause cli,resume cli,run cli,stop cli,cancel cli,reset declared")
	plain("belfry *", "nodes,nodes drain bench,nodes disable bench,nodes enable bench,tasks,tasks pause http,tasks resume http,audit")
	plain("belfry *", "calendars put days days.json,calendars,calendars get days,calendars delete days,tokens create cli,tokens,tokens revoke cli")
	plain("belfry *", "next @daily,check jobs.yaml,import crontab crontab,alert test --jobs alerts.yaml,schema postgres,completion bash,version")
	if sqlite {
		list = append(list, step{do: "belfry backup backup.db --db jobs.db", once: true})
	}
	return list
}

// pingJob is the JSON of a job that calls the server under test.
func pingJob(id, server string) string {
	return fmt.Sprintf(`{"id": %q, "schedule": %q, "task": "http", "args": {"url": "%s/healthz"}}`, id, leapDay, server)
}
