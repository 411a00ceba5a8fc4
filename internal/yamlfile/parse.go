// Package yamlfile reads YAML or JSON as people save it, and keeps each value's
// line and spelling. What a value means is left to the Go type that receives it,
// so the id 007 stays 007.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that Parse takes.
const MaxSize = 16 << 20

const (
	maxValues   = 500_000
	maxLines    = 1_000_000
	maxDepth    = 64
	maxExpanded = 64 << 20
)

// Error is a fault at a line, from 1.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an Error.
func Errorf(line int, format string, args ...any) error {
	return &Error{line, fmt.Errorf(format, args...)}
}

// Parse returns the documents of a file that are not empty, with aliases and merge keys resolved.
func Parse(data []byte) ([]*Node, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	docs, err := parseSchedules(text)
	if err != nil {
		return nil, err
	}
	r := resolver{anchors: map[*yaml.Node]*Node{}}
	var nodes []*Node
	for _, doc := range docs {
		n, err := r.resolve(doc, 0)
		if err != nil {
			return nil, err
		}
		if !n.IsNull() {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// surrogates matches JSON's escape for a character such as an emoji, which YAML lacks.
var surrogates = regexp.MustCompile(`\\\\|(?i)\\ud[89ab]..\\ud[c-f]..`)

func decodeText(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", fmt.Errorf("the file is over the limit of %d MiB", MaxSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	text, line, values := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), 0, 0
	text = strings.ReplaceAll(text, "\n\ufeff", "\n") // where files were joined
	for s := range strings.Lines(text) {
		if line++; !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
			return "", Errorf(line, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	if line > maxLines {
		return "", fmt.Errorf("the file is over the limit of %d lines", maxLines)
	}
	// Counted before parsing, as the parser's memory is some hundred bytes for each.
	for _, mark := range []string{",", ":", "- ", "-\n", "-\t", "?"} {
		values += strings.Count(text, mark)
	}
	if values > maxValues {
		return "", fmt.Errorf("the file is over the limit of %d keys, commas and list items", maxValues)
	}
	if json.Valid(data) {
		text = surrogates.ReplaceAllStringFunc(text, func(escape string) (char string) {
			if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
				return escape
			}
			return char
		})
	}
	return text, nil
}

// bareSchedule matches a schedule that YAML would take for an alias, a list, a map or a reserved character.
var bareSchedule = regexp.MustCompile(`^( *(?:- +)*schedule:[ \t]+)(-|(?:@|\*[^\w-]|(?i:quartz|spring|unix): ).*?)([ \t]+#.*|[ \t]*)$`)

// parseSchedules parses text as if every bare schedule were in quotes.
func parseSchedules(text string) ([]*yaml.Node, error) {
	lines, quoted := strings.Split(text, "\n"), map[int]string{}
	for i, line := range lines {
		if !strings.Contains(line, "schedule:") {
			continue
		}
		if m := bareSchedule.FindStringSubmatch(line); m != nil {
			quoted[i+1], lines[i] = line, m[1]+"'"+strings.ReplaceAll(m[2], "'", "''")+"'"+m[3]
		}
	}
	docs, err := parse(lines)
	for _, doc := range docs {
		forgetKeys(doc, quoted)
	}
	if err != nil || len(quoted) == 0 {
		return docs, err
	}
	for line, original := range quoted { // these were inside a longer text, such as a script
		lines[line-1] = original
	}
	return parse(lines)
}

func forgetKeys(n *yaml.Node, lines map[int]string) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Value == "schedule" {
			delete(lines, child.Line)
		}
		forgetKeys(child, lines)
	}
}

func parse(lines []string) (docs []*yaml.Node, _ error) {
	dec := yaml.NewDecoder(bytes.NewBufferString(strings.Join(lines, "\n")))
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, explain(err, lines)
		}
		docs = append(docs, doc.Content...)
	}
}

// explain places a syntax error, and adds its likely cure.
func explain(err error, lines []string) error {
	le, ok := errors.AsType[*yaml.LoadError](err)
	if !ok || le.Mark.Line == 0 {
		return err
	}
	line, message := min(le.Mark.Line, len(lines)), le.Message
	if strings.Contains(message, "max depth") { // the parser's own limit, which is far higher
		return tooDeep(line)
	}
	if from := le.ContextMark.Line; from > 0 && from < line {
		if strings.Contains(le.ContextMsg, "scanning") && !strings.Contains(message, "tab") {
			line = from
		} else {
			message += fmt.Sprintf(" (%s that starts on line %d)", le.ContextMsg, from)
		}
	}
	switch text := lines[line-1]; {
	case strings.Contains(text[:len(text)-len(strings.TrimLeft(text, " \t"))], "\t"):
		message += "; indent with spaces, not tabs"
	case strings.HasPrefix(text, "```"):
		message += "; remove the Markdown fence around the file"
	case lookalike(lines[:line]) > 0:
		line = lookalike(lines[:line])
		message += "; the line has a no-break or full-width space, colon or quotation mark, so type it again"
	case strings.Contains(message, "escape"):
		message += "; put text that has backslashes in single quotes"
	case strings.Contains(le.ContextMsg, "quoted"):
		message += "; a quotation mark is not closed"
	case strings.ContainsAny(text, "*@%`") || strings.Count(text, ": ") > 1:
		message += `; put a value in quotes if it starts with * or @ or holds ": ", as in schedule: "*/5 * * * *"`
	default:
		message += "; check the indentation, the brackets and the space after each colon"
	}
	return Errorf(line, "%.400s", message)
}

// pasted matches a character that only looks like YAML's punctuation, where that belongs.
var pasted = regexp.MustCompile(`^[ -]*\w*:?[\x{a0}\x{3000}：]|: +“`)

// lookalike returns which of the last two lines that say anything has such a
// character, or 0. The parser often trips only over the line that follows it.
func lookalike(lines []string) int {
	for i, seen := len(lines), 0; i > 0 && seen < 2; i-- {
		if text := strings.TrimSpace(lines[i-1]); text != "" && text[0] != '#' {
			if seen++; pasted.MatchString(lines[i-1]) {
				return i
			}
		}
	}
	return 0
}
