package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/engine"
)

// A problem is an error as RFC 9457 has it.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Code   string `json:"code,omitempty" enum:"invalid,not_found,exists,started,done,declared,changed" doc:"For programs to branch on."`
	Job    string `json:"job,omitempty" doc:"The id of the job at fault."`
	Field  string `json:"field,omitempty" doc:"The field or parameter at fault."`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, format string, args ...any) *problem {
	return &problem{Status: status, Detail: fmt.Sprintf(format, args...)}
}

var errChanged = errors.New("it has changed since it was read; get it again and repeat the edit")

var refusals = []struct {
	err    error
	status int
	code   string
}{
	{belfry.ErrNotFound, http.StatusNotFound, "not_found"},
	// Only If-None-Match asks for Add.
	{belfry.ErrExists, http.StatusPreconditionFailed, "exists"},
	{belfry.ErrStarted, http.StatusConflict, "started"},
	{belfry.ErrDone, http.StatusConflict, "done"},
	{belfry.ErrDeclared, http.StatusConflict, "declared"},
	{errChanged, http.StatusPreconditionFailed, "changed"},
	{access.ErrTaken, http.StatusConflict, "exists"},
	{access.ErrDenied, http.StatusUnauthorized, ""},
	{access.ErrTooMany, http.StatusTooManyRequests, ""},
}

// problemOf returns nil for an error that is not the caller's fault.
func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if fe, ok := errors.AsType[*belfry.FieldError](err); ok {
		return &problem{Status: http.StatusBadRequest, Detail: err.Error(), Code: "invalid", Job: fe.Job, Field: fe.Field}
	}
	for _, r := range refusals {
		if errors.Is(err, r.err) {
			return &problem{Status: r.status, Detail: err.Error(), Code: r.code}
		}
	}
	return nil
}

// fail answers with a problem. What the store said may name hosts and users, so only the log gets it.
func (h *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := problemOf(err)
	if p == nil {
		if r.Context().Err() == nil {
			h.outage.Do(func() { engine.Of(h.s).Logger().Error("the API cannot use the store", "error", err) })
		}
		p = refuse(http.StatusServiceUnavailable, "the store cannot be used just now, and a change may or may not have been made; the server's log says why")
	}
	switch p.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="belfry"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", strconv.Itoa(int(access.FailureEvery.Seconds())))
	}
	p.Title = http.StatusText(p.Status)
	_ = send(w, p.Status, "application/problem+json", p) // a problem always encodes
}
