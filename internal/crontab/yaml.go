package crontab

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v4"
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

// MarshalYAML quotes t.
func (t text) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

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
	if len(jobs) == 0 {
		return append(b.Bytes(), "jobs: []\n"...), nil
	}
	b.WriteString("jobs:\n")
	for _, j := range jobs { // one at a time, as the encoder needs kilobytes for each value
		item, err := yaml.Dump([]job{j}, yaml.WithIndent(2), yaml.WithLineWidth(-1))
		if err != nil {
			return nil, fmt.Errorf("write the jobs file: %w", err)
		}
		for line := range bytes.Lines(item) {
			fmt.Fprintf(b, "  %s", line)
		}
	}
	return b.Bytes(), nil
}
