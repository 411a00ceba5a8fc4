package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/aliyun"
)

var (
	errBadRequest = errors.New("bad request")
	validID       = regexp.MustCompile(`^[\w.-]{1,64}$`)
	validNumber   = regexp.MustCompile(`^\+?\d{5,20}$`)
)

// api is the service's HTTP API. With usePoll, messages for later get no timer.
func api(o outbox, usePoll bool) http.Handler {
	mux := http.NewServeMux()
	route(mux, "PUT /messages/{id}", func(r *http.Request) (any, error) {
		m, err := readMessage(r)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errBadRequest, err)
		}
		if now := time.Now(); m.At.Before(now) {
			m.At = now
		} else if usePoll {
			m.Type = polled
		}
		return m, o.put(r.Context(), m)
	})
	route(mux, "DELETE /messages/{id}", func(r *http.Request) (any, error) {
		return cancelled, o.cancel(r.Context(), r.PathValue("id"))
	})
	route(mux, "GET /messages", func(r *http.Request) (any, error) {
		return o.list(r.Context(), r.FormValue("after"))
	})
	route(mux, "PUT /sending/on", func(r *http.Request) (any, error) { return "on", o.turn(r.Context(), true) })
	route(mux, "PUT /sending/off", func(r *http.Request) (any, error) { return "off", o.turn(r.Context(), false) })
	return mux
}

func readMessage(r *http.Request) (message, error) {
	if !validID.MatchString(r.PathValue("id")) {
		return message{}, errors.New("an id is up to 64 letters, digits, dots, dashes and underscores")
	}
	var in struct {
		Text string
		To   []string
		At   time.Time
	}
	dec := json.NewDecoder(r.Body)
	dec.DisallowUnknownFields() // a mistyped "at" must not mean now
	if err := dec.Decode(&in); err != nil {
		return message{}, err
	}
	if in.Text == "" || len(in.To) == 0 || len(in.To) > aliyun.MaxRecipients {
		return message{}, fmt.Errorf(`a message needs a "text", and 1 to %d numbers in "to"`, aliyun.MaxRecipients)
	}
	for _, number := range in.To {
		if !validNumber.MatchString(number) {
			return message{}, fmt.Errorf(`"to": %q is not a phone number; write its digits, with no spaces`, number)
		}
	}
	return message{ID: r.PathValue("id"), Text: in.Text, To: in.To, At: in.At, Type: ownTimer, State: unsent}, nil
}

// route answers with what fn returns: JSON, or an error and its status.
func route(mux *http.ServeMux, pattern string, fn func(*http.Request) (any, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
		switch v, err := fn(r); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(v)
		case errors.Is(err, errNotUnsent):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, errBadRequest), errors.As(err, new(*belfry.FieldError)):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}
