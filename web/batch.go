package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

type batch struct {
	Jobs []belfry.Job `json:"jobs"`
}

type batchResult struct {
	Count int `json:"count" doc:"How many jobs were stored."`
}

func (h *server) putJobs(c *call) (none batchResult, _ error) {
	body, err := c.object(maxBatchBody)
	if err != nil {
		return none, err
	}
	var b batch
	if err := b.decode(body); err != nil {
		return none, err
	}
	return batchResult{len(b.Jobs)}, h.put(c, b.Jobs...)
}

// decode reads a valid JSON object a job at a time, so that it stops at the first fault or limit.
func (b *batch) decode(body []byte) error {
	shape := policy.Invalid("jobs", `the body must be {"jobs": [...]} and no more; one job alone is PUT to jobs/ID`)
	dec := json.NewDecoder(bytes.NewReader(body))
	next := func(want ...json.Token) bool {
		return !slices.ContainsFunc(want, func(want json.Token) bool {
			got, _ := dec.Token()
			return got != want
		})
	}
	if !next(json.Delim('{'), "jobs", json.Delim('[')) {
		return shape
	}
	for i := 0; dec.More(); i++ {
		if i == engine.MaxJobs {
			return &problem{Status: http.StatusRequestEntityTooLarge, Field: "jobs", Detail: fmt.Sprintf("jobs: the batch is over the limit of %d jobs; split it", i)}
		}
		var (
			raw json.RawMessage
			job belfry.Job
		)
		if err := dec.Decode(&raw); err != nil {
			return notJSON(body, err)
		}
		if len(raw) > maxBody {
			return tooLarge(fmt.Sprintf("jobs[%d]", i), maxBody)
		}
		err := decodeJob(raw, &job)
		if err == nil && job.ID == "" {
			err = policy.Invalid("id", "is required")
		}
		if err != nil {
			return fmt.Errorf("jobs[%d]: %w", i, err)
		}
		b.Jobs = append(b.Jobs, job)
	}
	if !next(json.Delim(']'), json.Delim('}')) {
		return shape
	}
	return nil
}
