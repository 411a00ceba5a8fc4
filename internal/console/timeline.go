package console

import (
	"context"
	"errors"
	"time"

	"github.com/belfry/belfry"
)

const (
	timelineJobs  = 8
	timelineTicks = 61
)

// timeline shows the jobs that are due next, each with its times up to a horizon.
type timeline struct {
	Marks []label
	Rows  []timelineRow
}

type timelineRow struct {
	belfry.JobInfo
	Ticks []percent
	// Beyond is where the ticks give out, if the job may have more times than are drawn.
	Beyond percent
}

func (c *console) timeline(ctx context.Context) (tl timeline, _ error) {
	jobs, err := c.s.Upcoming(ctx, timelineJobs)
	if len(jobs) == 0 {
		return tl, err
	}
	now := c.now()
	var horizon time.Duration
	for _, horizon = range []time.Duration{time.Hour, 4 * time.Hour, day, 8 * day} {
		if jobs[len(jobs)*2/3].Next.Sub(now) < horizon {
			break
		}
	}
	for i := range time.Duration(4) {
		tl.Marks = append(tl.Marks, label{share(i, 4), "+" + brief(i*horizon/4)})
	}
	for _, j := range jobs {
		times, err := c.s.NextTimes(ctx, j.ID, timelineTicks)
		if err != nil && !errors.Is(err, belfry.ErrNotFound) { // a one-off may have just ended
			return tl, err
		}
		if j.State == "retrying" {
			times = append([]time.Time{j.Next}, times...)
		}
		row := timelineRow{JobInfo: j}
		for _, t := range times {
			if t.Sub(now) <= horizon {
				row.Ticks = append(row.Ticks, share(max(0, t.Sub(now)), horizon))
			}
		}
		if len(row.Ticks) >= timelineTicks {
			row.Beyond = max(row.Ticks[len(row.Ticks)-1], 0.01)
		}
		tl.Rows = append(tl.Rows, row)
	}
	return tl, nil
}
