package cron

import "fmt"

// An Error says why [Parse] refused an expression.
type Error struct {
	// Expr is the expression, cleaned as by [Expr.String]. It is empty if the
	// text was over the length limit.
	Expr string

	// Field is "second", "minute", "hour", "day of month", "month", "weekday"
	// or "year", and Position is its place among the fields as written, from 1.
	// Both are zero when no one field is at fault.
	Field    string
	Position int

	// Reason gives the cause and the cure.
	Reason string
}

// Error puts the fields in one line.
func (e *Error) Error() string {
	switch {
	case e.Expr == "":
		return "cron: " + e.Reason
	case e.Field == "":
		return fmt.Sprintf("cron %q: %s", e.Expr, e.Reason)
	}
	return fmt.Sprintf("cron %q: field %d (%s): %s", e.Expr, e.Position, e.Field, e.Reason)
}
