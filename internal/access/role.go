// Package access says who a request is from and what they may do: roles,
// tokens, and the browser sessions that are made from tokens.
package access

import (
	"fmt"
	"slices"
)

// Role is what someone may do. Each role includes those before it, and the zero
// Role may do nothing.
type Role int

// The roles, in order.
const (
	// Viewer reads.
	Viewer Role = iota + 1
	// Operator also changes and runs jobs, and pauses tasks.
	Operator
	// Admin also manages nodes, calendars and tokens.
	Admin
)

var roleNames = []string{"none", "viewer", "operator", "admin"}

// String returns the role's name in lower case.
func (r Role) String() string {
	if r < Viewer || r > Admin {
		return roleNames[0]
	}
	return roleNames[r]
}

// MarshalText writes the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads viewer, operator or admin.
func (r *Role) UnmarshalText(text []byte) error {
	role := Role(slices.Index(roleNames, string(text)))
	if role < Viewer {
		return fmt.Errorf("%.40q is not one of viewer, operator, admin", text)
	}
	*r = role
	return nil
}

// Identity is who a request is from. The name goes into the audit trail.
type Identity struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}
