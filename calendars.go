package belfry

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/calendar"
)

// PutCalendar stores a calendar for jobs to follow, on all nodes. It replaces any of that name.
func (s *Scheduler) PutCalendar(ctx context.Context, c calendar.Calendar) error {
	return s.w.PutCalendar(ctx, c)
}

// DeleteCalendar deletes a calendar, unless a job follows it.
func (s *Scheduler) DeleteCalendar(ctx context.Context, name string) error {
	return s.w.DeleteCalendar(ctx, name)
}

// Calendars lists the stored calendars by name.
func (s *Scheduler) Calendars(ctx context.Context) ([]calendar.Calendar, error) {
	byName, err := s.e.Calendars(ctx)
	return slices.SortedFunc(maps.Values(byName), func(a, b calendar.Calendar) int { return strings.Compare(a.Name, b.Name) }), err
}
