package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/spell"
)

// Limits on a request's body.
const (
	maxBody      = 4 << 20 // also of each job in a batch
	maxBatchBody = 32 << 20
)

// A call is a request that has been routed and let in.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context // has the actor
	who    access.Identity
	path   map[string]string
	query  url.Values
	status int // of a successful answer
}

// parseQuery refuses unknown parameters, as a misspelt filter would give a wrong list.
func (c *call) parseQuery(rt *route) (err error) {
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return refuse(http.StatusBadRequest, "the query is not properly escaped: %.200v", err)
	}
	if rt.params == nil {
		return nil
	}
	return onlyKnown(maps.Keys(c.query), rt.params)
}

// checkConditions refuses a change whose condition would not be kept, as the caller relies on it.
func (c *call) checkConditions(rt *route) error {
	given := slices.DeleteFunc([]string{ifMatch, ifNoneMatch}, func(name string) bool { return c.r.Header.Get(name) == "" })
	switch {
	case rt.method == http.MethodGet || len(given) == 0:
	case len(given) > 1:
		return policy.Invalid(ifMatch, "cannot hold together with %s; send one of them", ifNoneMatch)
	case !slices.Contains(rt.conditions, given[0]):
		return policy.Invalid(given[0], "cannot guard this request, so nothing was changed; leave it out")
	}
	return nil
}

func onlyKnown(given iter.Seq[string], known []string) error {
	for _, name := range slices.Sorted(given) {
		if !slices.Contains(known, name) {
			return &belfry.FieldError{Field: fmt.Sprintf("%.60s", name), Err: spell.Unknown(name, known)}
		}
	}
	return nil
}

// number returns a query parameter that is at least 1, or otherwise if it is absent.
func (c *call) number(name string, otherwise int) (int, error) {
	text := c.query.Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, policy.Invalid(name, "%.40q is not a whole number from 1", text)
	}
	return n, nil
}

func tooLarge(what string, limit int) error {
	return refuse(http.StatusRequestEntityTooLarge, "%s is over the limit of %d MiB", what, limit>>20)
}

// read returns the body as text, whatever its Content-Type says.
func (c *call) read(limit int) ([]byte, error) {
	if c.r.ContentLength > int64(limit) {
		return nil, tooLarge("the body", limit)
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, int64(limit)))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge("the body", limit)
	}
	switch {
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "the body did not arrive whole")
	case !utf8.Valid(body):
		return nil, refuse(http.StatusBadRequest, "the body is not UTF-8; save it as that, and send it uncompressed")
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// object returns the body, which is one JSON object.
func (c *call) object(limit int) ([]byte, error) {
	body, err := c.read(limit)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return nil, refuse(http.StatusBadRequest, "the body must be a JSON object")
	}
	if !json.Valid(body) {
		return nil, notJSON(body, json.Unmarshal(body, new(struct{})))
	}
	return body, nil
}

func notJSON(body []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(body[:min(int(syntax.Offset), len(body))], []byte("\n"))
		return refuse(http.StatusBadRequest, "the body is not JSON: line %d, byte %d: %v", line, syntax.Offset, err)
	}
	return refuse(http.StatusBadRequest, "the body is not JSON: %v", err)
}

// decode reads the body into a struct, and refuses fields that it lacks.
func (c *call) decode(into any) error {
	body, err := c.object(maxBody)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return notJSON(body, err)
	}
	if err := onlyKnown(maps.Keys(fields), spell.Fields(reflect.TypeOf(into).Elem())); err != nil {
		return err
	}
	err = json.Unmarshal(body, into)
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && kind.Field != "" {
		return policy.Invalid(kind.Field, "cannot be a JSON %s", kind.Value)
	} else if err != nil {
		return refuse(http.StatusBadRequest, "%.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// byName serves a verb that takes the name in the path.
func byName(verb func(context.Context, string) error) func(*call) (noContent, error) {
	return func(c *call) (noContent, error) { return noContent{}, verb(c.ctx, c.path["name"]) }
}
