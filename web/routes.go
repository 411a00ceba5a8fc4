package web

import (
	"net/http"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
)

// anyone is the role of the routes that need no token.
const anyone Role = 0

// table lists the whole API. The router and the OpenAPI document both read it.
func (h *server) table() []*route {
	s := h.s
	routes := []*route{
		on("GET /api/v1/jobs", Viewer, "List jobs", h.listJobs).query("task", "source", "search", "only", "limit", "cursor"),
		on("POST /api/v1/jobs", Operator, "Put a batch of jobs", h.putJobs).takes(batch{}).headers(ifNoneMatch),
		on("GET /api/v1/jobs/{id}", Viewer, "Get a job", h.getJob),
		on("PUT /api/v1/jobs/{id}", Operator, "Put a job", h.putJob).takes(belfry.Job{}).headers(ifMatch, ifNoneMatch),
		on("PATCH /api/v1/jobs/{id}", Operator, "Edit a job", h.patchJob).takes(belfry.Job{}).headers(ifMatch),
		on("DELETE /api/v1/jobs/{id}", Operator, "Cancel a job", h.cancelJob),
		on("POST /api/v1/jobs/{id}/pause", Operator, "Pause a job", h.jobVerb(s.Pause)),
		on("POST /api/v1/jobs/{id}/resume", Operator, "Resume a job", h.jobVerb(s.Resume)),
		on("POST /api/v1/jobs/{id}/run", Operator, "Run a job now", h.jobVerb(s.RunNow)),
		on("POST /api/v1/jobs/{id}/stop", Operator, "Stop the runs of a job", h.jobVerb(s.Stop)),
		on("POST /api/v1/jobs/{id}/reset", Operator, "Reset a declared job", h.jobVerb(s.Reset)),
		on("GET /api/v1/preview", Viewer, "Preview a schedule", h.preview).query("schedule", "zone", "calendar", "count", "lang"),

		on("GET /api/v1/runs", Viewer, "List runs", h.listRuns).query("job", "task", "state", "trouble", "limit", "cursor"),
		on("GET /api/v1/jobs/{id}/runs/{key}", Viewer, "Get a run", h.getRun).query("attempt"),
		on("GET /api/v1/audit", Viewer, "List changes", h.listChanges).query("job", "limit", "cursor"),

		on("GET /api/v1/tasks", Viewer, "List tasks", h.listTasks),
		on("POST /api/v1/tasks/{name}/pause", Operator, "Pause a task", byName(s.PauseTask)),
		on("POST /api/v1/tasks/{name}/resume", Operator, "Resume a task", byName(s.ResumeTask)),

		on("GET /api/v1/nodes", Viewer, "List nodes", h.listNodes),
		on("POST /api/v1/nodes/{name}/drain", Admin, "Drain a node", byName(s.DrainNode)),
		on("POST /api/v1/nodes/{name}/disable", Admin, "Disable a node", byName(s.DisableNode)),
		on("POST /api/v1/nodes/{name}/enable", Admin, "Enable a node", byName(s.EnableNode)),

		on("GET /api/v1/calendars", Viewer, "List calendars", h.listCalendars),
		on("GET /api/v1/calendars/{name}", Viewer, "Get a calendar", h.getCalendar),
		on("PUT /api/v1/calendars/{name}", Admin, "Put a calendar", h.putCalendar).takes(calendar.Calendar{}),
		on("PUT /api/v1/calendars/{name}/holiday-cn", Admin, "Put a calendar from holiday-cn files", h.putHolidayCN).takes(map[string]any{}),
		on("DELETE /api/v1/calendars/{name}", Admin, "Delete a calendar", byName(s.DeleteCalendar)),

		on("POST /schedule/{op}/{name}", Viewer, "Change a cron", h.short).query("cron", "limit", "cursor"),
		on("POST /schedule/{op}", Viewer, "List crons", h.short).query("cron", "limit", "cursor"),

		on("GET /api/v1/me", Viewer, "Get the caller", whoAmI),
		on("GET /api/v1/openapi.json", Viewer, "Get this document", h.openAPI),
		on("GET /healthz", anyone, "Check that the process is up", healthy),
		on("GET /readyz", anyone, "Check that the node can start runs", h.ready),
	}
	if h.tokens != nil {
		routes = slices.Concat(routes, []*route{
			on("GET /api/v1/tokens", Admin, "List tokens", h.listTokens),
			on("POST /api/v1/tokens", Admin, "Create a token", h.createToken).takes(tokenRequest{}),
			on("DELETE /api/v1/tokens/{name}", Admin, "Revoke a token", byName(h.tokens.Revoke)),
		})
	}
	if h.opts.Metrics != nil {
		routes = append(routes, &route{method: http.MethodGet, path: "/metrics", role: Viewer, summary: "Get metrics", plain: h.opts.Metrics})
	}
	return routes
}
