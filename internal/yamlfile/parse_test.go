package yamlfile

import (
	"errors"
	"testing"
)

// Whatever the text, it is read or refused, and a refusal that has a line has a real one.
func FuzzParse(f *testing.F) {
	f.Add([]byte("x-d: &d {task: t}\r\njobs:\n  - <<: *d\n    schedule: */5 * * * * # c\n---\n- args: |\n    schedule: @x\n"))
	f.Add([]byte("\ufeff{\"id\": \"\\ud83d\\ude00\",\n\t\"a\": [1, null"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := Parse(data)
		if e, ok := errors.AsType[*Error](err); ok && (e.Line < 1 || e.Line > len(data)+1) {
			t.Fatalf("%q has no such line: %v", data, err)
		}
	})
}
