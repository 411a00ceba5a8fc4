// Package cron reads Quartz, Spring and Unix cron expressions, finds the times
// at which they fire, and says in words what they mean.
//
// A prefix (quartz:, spring: or unix:) names the dialect. Without one, five
// fields are Unix, seven are Quartz, and six are Spring, except that six with a
// ? are refused where Quartz would read them differently.
//
// When clocks change, an expression that covers all 24 hours follows real time.
// For any other, a skipped time fires once, at the end of the gap, and a
// repeated time fires on its first pass only.
package cron

import "time"

// An Expr is a cron expression, as returned by [Parse]. It never changes and is
// safe to share between goroutines.
type Expr struct {
	text string
	zone *time.Location

	seconds, minutes, hours set
	days                    days
	months                  set
	years                   *yearSet // nil means every year
}

// String returns the text that was parsed, in ASCII with single spaces.
func (e *Expr) String() string { return e.text }

// Zone returns the zone named by CRON_TZ= or TZ=, or nil if there is none.
func (e *Expr) Zone() *time.Location { return e.zone }
