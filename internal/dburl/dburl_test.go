package dburl

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKindAndRedact(t *testing.T) {
	for _, tc := range []struct{ text, kind, redacted string }{
		{"belfry.db", SQLite, "belfry.db"},
		{"/var/lib/me@work/jobs.db", SQLite, "/var/lib/me@work/jobs.db"},
		{`C:\data\jobs.db`, SQLite, `C:\data\jobs.db`},
		{"file:jobs.db?cache=shared", "", "file:jobs.db?cache=shared"},
		{"sqlite:///var/jobs.db", "", "sqlite:///var/jobs.db"},
		{"postgres://db/app", Postgres, "postgres://db/app"},
		{" PostgreSQL://app:s3cret@db:5432/app\n", Postgres, "PostgreSQL://app@db:5432/app"},
		{"postgres://app:s3@c/r#e?t@[::1]:5432/app?sslmode=require", Postgres, "postgres://app@[::1]:5432/app?sslmode=require"},
		{"postgres://app:s3cret@a:1,b:2/app?application_name=me@home", Postgres, "postgres://app@a:1,b:2/app?application_name=me@home"},
		{"postgres://a:1,b:2/app?user=me@home&password=s3cret", Postgres, "postgres://a:1,b:2/app?user=me@home&password=xxxxx"},
		{"postgres://app@db/app?password=s3cret&sslpassword=s3cret", Postgres, "postgres://app@db/app?password=xxxxx&sslpassword=xxxxx"},
		{"postgres://app:s3cret@ db/app", Postgres, "postgres://app@ db/app"},
		{"postgres://app:s3cret@数据库/app", Postgres, "postgres://app@数据库/app"},
		{"postgres://app:s3cret@${HOST}/app", Postgres, "postgres://app@${HOST}/app"},
		{"host=db user=app password=s3cret", Postgres, "host=db user=app password=xxxxx"},
		{"host=db password=s3&cret user=app", Postgres, "host=db password=xxxxx user=app"},
		{`password='s3 \' cret' host=db`, Postgres, "password=xxxxx host=db"},
		{" host = db password = s3@cret", Postgres, "host = db password=xxxxx"},
		{"mariadb://app:s3cret@db/app", MySQL, "mariadb://app@db/app"},
		{"app:s3@cret@tcp(db:3306)/app?parseTime=true", MySQL, "app@tcp(db:3306)/app?parseTime=true"},
		{"app:s3cret@unix(/run/mysqld/mysqld.sock)/app", MySQL, "app@unix(/run/mysqld/mysqld.sock)/app"},
		{"app:s3cret@/app", MySQL, "app@/app"},
		{"app:s3cret@/app?loc=Asia/Shanghai", MySQL, "app@/app?loc=Asia/Shanghai"},
		{"app:s3cret@tcp(db:3306)", MySQL, "app@tcp(db:3306)"},
		{"app:s3cret@db:3306/app", "", "app@db:3306/app"},
		{"postgres:/app:s3cret@db/app", "", "postgres@db/app"},
		{`"postgres://app:s3cret@db/app"`, "", `"postgres@db/app"`},
		{"jdbc:mysql://db/app?user=app&password=s3cret", "", "jdbc:mysql://db/app?user=app&password=xxxxx"},
		{"redis://:s3cret@cache", "", "redis://cache"},
	} {
		kind, err := Kind(tc.text)
		if kind != tc.kind || (err != nil) != (tc.kind == "") || err != nil && strings.Contains(err.Error(), "s3") {
			t.Errorf("Kind(%q) = %q, %v, want %q", tc.text, kind, err, tc.kind)
		}
		if got := Redact(tc.text); got != tc.redacted {
			t.Errorf("Redact(%q) = %q, want %q", tc.text, got, tc.redacted)
		}
	}
}

func TestAnyPasswordIsReadAndHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringOfN(rapid.RuneFrom([]rune(`@:/?#&=[]()'"\ +,.xy12密`)), 1, 12, -1).Draw(t, "password")
		rest := rapid.SampledFrom([]string{"db", "db:5432/app", "[::1]:5432/app?sslmode=disable", "db/app?application_name=me@home"}).Draw(t, "rest")
		escaped := "postgres://" + url.UserPassword("app", password).String() + "@" + rest
		for _, text := range []string{escaped, "postgres://app:" + password + "@" + rest} {
			// As typed, a password with /?key= in it can be a whole other URL.
			if text != escaped && strings.Contains(password, "/") && strings.Contains(password, "?") && strings.Contains(password, "=") {
				continue
			}
			if got := Clean(text); got != escaped {
				t.Fatalf("Clean(%q) = %q, want %q", text, got, escaped)
			}
			if got := Redact(text); got != "postgres://app@"+rest {
				t.Fatalf("Redact(%q) = %q", text, got)
			}
		}
	})
}

func TestStrayPercentIsNotAnEscape(t *testing.T) {
	if got, want := Clean("mysql://app:50%@db/app"), "mysql://app:50%25@db/app"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
