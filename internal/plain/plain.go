// Package plain undoes what web pages, word processors and input methods do to a
// schedule or a zone.
package plain

import (
	"strings"
	"unicode"
)

// Text returns s with ASCII for whatever stands for it, and single spaces between its words.
func Text(s string) string {
	if isClean(s) {
		return s
	}
	return strings.Join(strings.Fields(strings.Map(ascii, s)), " ")
}

func isClean(s string) bool {
	prev := byte(' ')
	for _, c := range []byte(s) {
		if c-'!' > '~'-'!' && (c != ' ' || prev == ' ') {
			return false
		}
		prev = c
	}
	return prev != ' '
}

// ascii returns the ASCII character that r stands for, or -1 if r is invisible.
func ascii(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	case unicode.Is(unicode.Dash, r) && r != '〜': // a wave dash is a tilde
		return '-'
	case strings.ContainsRune("、､﹐﹑", r):
		return ','
	case strings.ContainsRune("∗⁎﹡✱", r):
		return '*'
	case strings.ContainsRune("⁄∕", r):
		return '/'
	}
	return r
}
