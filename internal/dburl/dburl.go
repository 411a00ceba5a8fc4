// Package dburl reads database URLs as people write them, and shows them without their passwords.
package dburl

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// The kinds of database.
const (
	SQLite   = "sqlite"
	Postgres = "postgres"
	MySQL    = "mysql"
)

var (
	// user:password@tcp(host)/name, and user:password@/name
	mysqlDSN  = regexp.MustCompile(`(^|@)(tcp[46]?|unix)\([^)]*\)(/|$)|^[^/\\:]+(:.*)?@/[^/?]*(\?.*)?$`)
	sqliteURI = regexp.MustCompile(`^(?i)(file|(jdbc:)?sqlite3?):`)
	// host=db user=app
	postgresDSN = regexp.MustCompile(`^(\w+\s*=.*\s)?(host|dbname|user|service)\s*=`)
	// user:password@host without its scheme, or in quotes. A drive's name has one letter.
	account         = regexp.MustCompile(`^[^/\\:]{2,}:.*@`)
	scheme          = regexp.MustCompile(`^(?i)(jdbc:)?([a-z][a-z0-9+]+)://`)
	secretParameter = regexp.MustCompile(`(?i)\b(\w*password|pwd)=[^&]*`)
	secretKeyword   = regexp.MustCompile(`(?i)\b(\w*password)\s*=\s*('(\\.|[^'])*'|(\\.|\S)*)`)
)

// Kind says which database a --db value names. Whatever is no URL or DSN is a SQLite file.
func Kind(text string) (string, error) {
	text = strings.TrimSpace(text)
	if sqliteURI.MatchString(text) {
		return "", errors.New("give a SQLite file as its plain path, such as belfry.db, without a scheme or options")
	}
	if m := scheme.FindStringSubmatch(text); m != nil {
		switch name := strings.ToLower(m[2]); {
		case m[1] != "":
			return "", errors.New("this is a JDBC URL; write postgres://user:password@host/name or mysql://user:password@host/name")
		case name == "postgres" || name == "postgresql":
			return Postgres, nil
		case name == "mysql" || name == "mariadb":
			return MySQL, nil
		default:
			return "", errors.New(name + ":// is not a database that Belfry knows; give a file's path, postgres://… or mysql://…")
		}
	}
	switch {
	case mysqlDSN.MatchString(text):
		return MySQL, nil
	case postgresDSN.MatchString(text):
		return Postgres, nil
	case account.MatchString(text):
		return "", errors.New("this looks like a database's address, but does not start with postgres:// or mysql://; if it is a file, write ./ in front")
	}
	return SQLite, nil
}

// Parts is a URL, or a MySQL DSN, cut around its user and password, which are as written.
type Parts struct {
	Scheme         string // with "://", or empty
	User, Password string
	Rest           string // from the host on
}

// Split cuts text. The password may hold any character, escaped or not: it runs to
// the last @ that is not in the value of a query parameter.
func Split(text string) (p Parts) {
	text = strings.TrimSpace(text)
	p.Scheme = scheme.FindString(text)
	p.Rest = text[len(p.Scheme):]
	for at := strings.LastIndexByte(p.Rest, '@'); at >= 0; at = strings.LastIndexByte(p.Rest[:at], '@') {
		if before := p.Rest[:at]; !inQuery.MatchString(before) {
			p.User, p.Password, _ = strings.Cut(before, ":")
			p.Rest = p.Rest[at+1:]
			break
		}
	}
	return p
}

// inQuery matches text that ends inside a query, after a whole address.
var inQuery = regexp.MustCompile(`(^|@)((([\w.%-]*|\[[^]]*\])(:\d+)?,?)+|\w+\([^)]*\))/[^?@]*\?\w+=.*$`)

// Unescape undoes percent-encoding. Text with a stray % was not encoded, and stays as it is.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Clean returns a URL with its user and password properly escaped. Other text stays as it is.
func Clean(text string) string {
	p := Split(text)
	if p.Scheme == "" {
		return strings.TrimSpace(text)
	}
	user := ""
	if p.Password != "" {
		user = url.UserPassword(Unescape(p.User), Unescape(p.Password)).String() + "@"
	} else if p.User != "" {
		user = url.User(Unescape(p.User)).String() + "@"
	}
	return strings.ToLower(p.Scheme) + user + p.Rest
}

// Redact returns text without its password.
func Redact(text string) string {
	kind, _ := Kind(text)
	if kind == SQLite {
		return text
	}
	if text = strings.TrimSpace(text); postgresDSN.MatchString(text) {
		return secretKeyword.ReplaceAllString(text, "$1=xxxxx")
	}
	p := Split(text)
	if p.User != "" {
		p.User += "@"
	}
	return secretParameter.ReplaceAllString(p.Scheme+p.User+p.Rest, "$1=xxxxx")
}
