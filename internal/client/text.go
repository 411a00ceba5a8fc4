package client

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// steers reports whether r could move the cursor, start an escape sequence or reorder a line.
func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// plain returns text on one line, with whatever would steer a terminal spelt out.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// plainLines is plain for text that keeps its lines and tabs. It ends in a newline.
func plainLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		for i, part := range strings.Split(strings.TrimRight(line, "\r\n"), "\t") {
			b.WriteString(strings.Repeat("\t", min(i, 1)) + plain(part))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// plainJSON escapes the steering characters that JSON allows in strings. The value stays the same.
func plainJSON(data []byte) []byte {
	var b bytes.Buffer
	for _, r := range string(data) {
		if r > '~' && steers(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.Bytes()
}

// brief cuts text down to what fits in a table's last column.
func brief(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	return runewidth.Truncate(text, 100, "…")
}

// clock writes a time to the second, in this machine's zone.
func clock(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

// A table aligns rows of text. Rows can be written a page at a time; columns only ever widen.
type table struct {
	rows   [][]string
	widths []int
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		if cells[i] = plain(cell); cell == "" && i < len(cells)-1 {
			cells[i] = "-"
		}
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], runewidth.StringWidth(cells[i]))
	}
	t.rows = append(t.rows, cells)
}

func (t *table) flush(w io.Writer) {
	var b strings.Builder
	for _, row := range t.rows {
		line := ""
		for i, cell := range row[:len(row)-1] {
			line += runewidth.FillRight(cell, t.widths[i]+2)
		}
		b.WriteString(strings.TrimRight(line+row[len(row)-1], " ") + "\n")
	}
	t.rows = nil
	fmt.Fprint(w, b.String())
}
