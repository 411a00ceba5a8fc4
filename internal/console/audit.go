package console

import (
	"context"
	"net/http"
	"strconv"

	"github.com/belfry/belfry"
)

// change is an entry of the audit trail, with the fields that it changed.
type change struct {
	belfry.Change
	Fields []difference
}

func (c *console) changes(ctx context.Context, f belfry.ChangeFilter, n int) (listing[change], error) {
	found, err := take(c.s.Changes(ctx, f), n)
	l := listing[change]{More: found.More}
	for _, entry := range found.Items {
		ch := change{Change: entry}
		if entry.Before != nil || entry.After != nil {
			ch.Fields = differences(orZero(entry.Before), orZero(entry.After))
		}
		l.Items = append(l.Items, ch)
	}
	return l, err
}

func orZero(j *belfry.Job) belfry.Job {
	if j == nil {
		return belfry.Job{}
	}
	return *j
}

func (c *console) audit(p *page) error {
	before, _ := strconv.ParseInt(p.Query("after"), 10, 64) // anything else is the first page
	changes, err := c.changes(p.ctx, belfry.ChangeFilter{Job: p.Query("job"), Before: before}, pageSize)
	if err != nil {
		return err
	}
	return p.render(http.StatusOK, "audit", changes)
}
