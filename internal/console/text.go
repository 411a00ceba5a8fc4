package console

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// unseen reports whether r prints nothing, or reorders the text around it.
func unseen(r rune) bool {
	return unicode.IsControl(r) && !unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
}

// Templates escape < and > in all values, so these are the page's own tags.
var markup = regexp.MustCompile(`(?s)<textarea.*?</textarea>|<[^>]*>|[^<]+`)

// reveal spells out such characters in a page's text, so that no id or error can
// pass for another. The values of forms stay as they are.
func reveal(page []byte) []byte {
	if !bytes.ContainsFunc(page, unseen) {
		return page
	}
	return markup.ReplaceAllFunc(page, func(part []byte) (shown []byte) {
		if part[0] == '<' {
			return part
		}
		for _, r := range string(part) {
			if unseen(r) {
				shown = append(shown, strings.Trim(strconv.QuoteRuneToASCII(r), "'")...)
			} else {
				shown = utf8.AppendRune(shown, r)
			}
		}
		return shown
	})
}

var logEntry = regexp.MustCompile(`(?m)^time=(\S+) level=(\S+) msg=("(?:[^"\\\n]|\\.)*"|\S*)`)

// readable writes the entries of a run's log with their times in loc, and their messages unquoted.
func readable(log string, loc *time.Location) string {
	return logEntry.ReplaceAllStringFunc(log, func(entry string) string {
		parts := logEntry.FindStringSubmatch(entry)
		t, err := time.Parse(time.RFC3339, parts[1])
		if err != nil {
			return entry
		}
		message := parts[3]
		if text, err := strconv.Unquote(message); err == nil && message[0] == '"' {
			message = strings.ReplaceAll(text, "\n", "\n    ") // no line of it can pass for an entry
		}
		return t.In(loc).Format("01-02 15:04:05.000") + " " + parts[2] + " " + message
	})
}
