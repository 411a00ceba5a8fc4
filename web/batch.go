package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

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

var errNoBatch = policy.Invalid("jobs", `must be a list, as in {"jobs": [...]}; one job alone is PUT to jobs/ID`)

// decode reads a valid JSON object a job at a time, so that it stops at the first
// fault or limit. It passes over a cursor, so that a page of jobs is a batch.
func (b *batch) decode(body []byte) error {
	dec := json.NewDecoder(bytes.NewReader(body))
	_, err := dec.Token()
	for err == nil && dec.More() {
		switch name, _ := dec.Token(); name {
		case "jobs":
			err = b.decodeList(dec)
		case "cursor":
			err = dec.Decode(new(json.RawMessage))
		default:
			err = policy.Invalid(fmt.Sprintf("%.60s", name), "unknown field; %v", errNoBatch)
		}
	}
	if err == nil && b.Jobs == nil {
		return errNoBatch
	}
	return err
}

func (b *batch) decodeList(dec *json.Decoder) error {
	if open, _ := dec.Token(); open != json.Delim('[') || b.Jobs != nil {
		return errNoBatch
	}
	b.Jobs = []belfry.Job{}
	for i := 0; dec.More(); i++ {
		if i == engine.MaxJobs {
			return &problem{Status: http.StatusRequestEntityTooLarge, Field: "jobs", Detail: fmt.Sprintf("jobs: the batch is over the limit of %d jobs; split it", i)}
		}
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			return err
		}
		if len(raw) > maxBody {
			return tooLarge(fmt.Sprintf("jobs[%d]", i), maxBody)
		}
		var job belfry.Job
		err := decodeJob(raw, &job)
		if err == nil && job.ID == "" {
			err = policy.Invalid("id", "is required")
		}
		if err != nil {
			return fmt.Errorf("jobs[%d]: %w", i, err)
		}
		b.Jobs = append(b.Jobs, job)
	}
	_, err := dec.Token()
	return err
}
