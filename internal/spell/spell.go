// Package spell answers a misspelt field with the name that was meant.
package spell

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Fields returns the JSON names of a struct's exported fields, in their order.
func Fields(t reflect.Type) (names []string) {
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" {
			name = f.Name
		}
		if f.IsExported() && !f.Anonymous && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// Unknown returns the error for a name that is not among the known ones.
func Unknown(name string, known []string) error {
	name = strings.ToLower(fmt.Sprintf("%.60s", name))
	nearest, least := "", min(len(name), max(3, len(name)/2))
	for _, k := range known {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(k)); d < least {
			nearest, least = k, d
		}
	}
	if nearest != "" {
		return fmt.Errorf("unknown field; did you mean %q?", nearest)
	}
	return fmt.Errorf("unknown field; the fields are %s", strings.Join(known, ", "))
}
