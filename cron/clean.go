package cron

import (
	"strings"
	"unicode"
)

// clean undoes what web pages, word processors and input methods do to an
// expression, and leaves single spaces between its words.
func clean(s string) string {
	if isClean(s) {
		return s
	}
	return strings.Join(strings.Fields(strings.Map(plain, s)), " ")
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

// plain returns the ASCII character that r stands for, or -1 if r is invisible.
func plain(r rune) rune {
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
