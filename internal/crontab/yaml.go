package crontab

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/goccy/go-yaml"
)

type job struct {
	ID          text   `yaml:"id"`
	Description text   `yaml:"description,omitempty"`
	Schedule    text   `yaml:"schedule"`
	Zone        text   `yaml:"zone,omitempty"`
	Paused      bool   `yaml:"paused,omitempty"`
	Overlap     string `yaml:"overlap"`
	Misfire     string `yaml:"misfire"`
	Task        string `yaml:"task"`
	Args        args   `yaml:"args"`
}

type args struct {
	Command text            `yaml:"command"`
	Stdin   text            `yaml:"stdin,omitempty"`
	Shell   text            `yaml:"shell"`
	Dir     text            `yaml:"dir"`
	Env     map[string]text `yaml:"env,omitempty"`
}

// A text is always quoted, so that YAML cannot take it for anything else.
type text string

// MarshalYAML relies on every escape of Go's meaning the same in YAML.
func (t text) MarshalYAML() ([]byte, error) { return []byte(strconv.Quote(string(t))), nil }

const header = `# Imported from a crontab. As in cron, runs may overlap and missed runs are skipped.
# Commands inherit the server's environment, PATH included, apart from their env.
`

// encode writes the jobs file. Notes quote whatever they take from the crontab,
// so each stays on one line.
func encode(jobs []job, notes []string) ([]byte, error) {
	b := bytes.NewBufferString(header)
	if len(notes) > 0 {
		b.WriteString("#\n# To check, by line of the crontab:\n")
	}
	for _, note := range notes {
		fmt.Fprintf(b, "#   %s\n", note)
	}
	if err := yaml.NewEncoder(b, yaml.IndentSequence(true)).Encode(map[string][]job{"jobs": jobs}); err != nil {
		return nil, fmt.Errorf("write the jobs file: %w", err)
	}
	return b.Bytes(), nil
}
