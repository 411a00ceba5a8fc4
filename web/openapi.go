package web

import (
	"cmp"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

var wildcard = regexp.MustCompile(`{(\w+)}`)

var parameters = map[string]huma.Schema{
	"id":        {Description: "The job's id, percent-encoded."},
	"key":       {Description: "The run's key."},
	"name":      {Description: "Percent-encoded. For a node: its name, an IP address or label=value."},
	"op":        {Description: "update, cancel, delete, restart or reload, in any case. All five need the role operator. Any other word lists."},
	"cron":      {Description: "For update, in Spring's dialect. It may be a form field instead."},
	"job":       {Description: "Only of the job with this id."},
	"task":      {Description: "Only of this task."},
	"source":    {Description: "Only those that this source declares."},
	"search":    {Description: "A part of the id, in any ASCII case."},
	"only":      {Description: "recurring, one-off, running, late, paused, failing, problem or edited."},
	"state":     {Description: "running, succeeded, failed, interrupted, lost, skipped, missed or expired."},
	"trouble":   {Description: "Only failed, lost and expired runs, and one-offs that were stopped.", Type: huma.TypeBoolean},
	"attempt":   {Description: "From 1. The default is the latest.", Type: huma.TypeInteger},
	"limit":     {Description: "The most that a page holds, up to 10,000.", Type: huma.TypeInteger},
	"cursor":    {Description: "The cursor of the page before. The last page's is empty."},
	"schedule":  {Description: "A cron, or one of the @ forms."},
	"zone":      {Description: "An IANA name or GMT+08:00. The default is the scheduler's."},
	"calendar":  {Description: "The name of a calendar to follow."},
	"count":     {Description: "How many times, up to 1,000. The default is 5.", Type: huma.TypeInteger},
	"lang":      {Description: "en or zh."},
	ifMatch:     {Description: "The ETag of the job as it was read. If it has changed, the answer is 412."},
	ifNoneMatch: {Description: "* only creates, and answers 201. If the id is taken, the answer is 412."},
}

// openAPI describes the routes from their Go types.
func (h *server) openAPI(*call) (any, error) {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[time.Duration](), reflect.TypeFor[string]())
	doc := &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Belfry", Version: "1"},
		Servers:  []*huma.Server{{URL: "../.."}}, // from this document to the prefix
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
	for _, rt := range h.routes {
		doc.AddOperation(rt.operation(schemas))
	}
	// The path gives the name or id, a patch needs no field, and a job that has ended has few.
	schemas.Map()["Job"].Required = nil
	schemas.Map()["Calendar"].Required = nil
	schemas.Map()["JobInfo"].Required = []string{"id", "state"}
	return doc, nil
}

func (rt *route) operation(schemas huma.Registry) *huma.Operation {
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	op := &huma.Operation{
		Method: rt.method, Path: rt.path, Summary: rt.summary, OperationID: strings.ToLower(rt.summary),
		Description: "Needs the role " + rt.role.String() + ".",
		Responses: map[string]*huma.Response{
			"default": {Description: "A problem", Content: content("application/problem+json", reflect.TypeFor[problem]())},
		},
	}
	if rt.role == anyone {
		op.Description, op.Security = "Needs no token.", []map[string][]string{{}}
	}
	switch rt.out {
	case nil:
		op.Responses["200"] = &huma.Response{Description: "OK", Content: content("text/plain", reflect.TypeFor[string]())}
	case reflect.TypeFor[noContent]():
		op.Responses["204"] = &huma.Response{Description: http.StatusText(http.StatusNoContent)}
	default:
		op.Responses["2XX"] = &huma.Response{Description: "OK", Content: content("application/json", rt.out)}
	}
	if rt.in != nil {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content("application/json", rt.in)}
	}
	add := func(in string, names ...string) {
		for _, name := range names {
			p := parameters[name]
			op.Parameters = append(op.Parameters, &huma.Param{
				Name: name, In: in, Required: in == "path", Description: p.Description,
				Schema: &huma.Schema{Type: cmp.Or(p.Type, huma.TypeString)},
			})
		}
	}
	for _, m := range wildcard.FindAllStringSubmatch(rt.path, -1) {
		add("path", m[1])
	}
	add("query", rt.params...)
	add("header", rt.conditions...)
	return op
}
