package mysql_test

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	gormmysql "gorm.io/driver/mysql"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/internal/testenv/storetest"
	"github.com/belfry/belfry/mysql"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T, url string) *belfry.Store {
	t.Helper()
	return storetest.Opened(mysql.Open(t.Context(), url))(t)
}

const session = "SELECT CONCAT_WS(' ', @@wait_timeout, @@innodb_lock_wait_timeout, @@autocommit, @@sql_mode, @@time_zone, @@character_set_client)"

func TestNewOnTheApplicationsPool(t *testing.T) {
	for _, option := range []string{
		"interpolateParams=false",
		"interpolateParams=true",
		"clientFoundRows=true",
		"parseTime=true&loc=Asia%2FTokyo&columnsWithAlias=true&multiStatements=true",
		"charset=latin1",
		"charset=latin1&interpolateParams=true",
		"charset=utf8",
		"charset=gbk",
		"sql_mode='ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES'&interpolateParams=true",
		"wait_timeout=777&innodb_lock_wait_timeout=33",
	} {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			storetest.SessionsAreLeftAlone(t, testenv.SQL(t, testenv.MySQL(t)+"?"+option), mysql.New, session)
		})
	}
}

func TestNewSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	url := testenv.MySQL(t)
	_, err := mysql.New(t.Context(), testenv.SQL(t, url+"?autocommit=0"))
	storetest.Refused(t, err, "autocommit=1")
	_, err = mysql.New(t.Context(), testenv.SQL(t, url+"?sql_safe_updates=1"))
	storetest.Refused(t, err, "sql_safe_updates=0")
	_, err = mysql.Open(t.Context(), url[:strings.LastIndex(url, "/")])
	storetest.Refused(t, err, "no database is named")

	db := testenv.SQL(t, url)
	for _, size := range []int{1, 2} {
		db.SetMaxOpenConns(size)
		_, err := mysql.New(t.Context(), db)
		storetest.Refused(t, err, "needs 3", "SetMaxOpenConns")
	}
	db.SetMaxOpenConns(3)
	storetest.SessionsAreLeftAlone(t, db, mysql.New, session)
}

func TestInACallersTransaction(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *belfry.Store){
		"sql":      func(t *testing.T, s *belfry.Store) { storetest.CommitAndRollBack(t, s, storetest.SQL(s.DB())) },
		"held row": storetest.HeldRowDelaysNoOther,
		"gorm": func(t *testing.T, s *belfry.Store) {
			storetest.GORM(t, s, gormmysql.New(gormmysql.Config{Conn: s.DB()}), false)
		},
		"gorm, prepared": func(t *testing.T, s *belfry.Store) {
			storetest.GORM(t, s, gormmysql.New(gormmysql.Config{Conn: s.DB()}), true)
		},
		"repeatable read": storetest.CallersDoNotDeadlock,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, testenv.MySQL(t)))
		})
	}
}

func TestATaskThatCommitsByItselfIsNotRetried(t *testing.T) {
	t.Parallel()
	storetest.TaskEndsItsOwnTransaction(t, open(t, testenv.MySQL(t)))
}

func TestNewerSchemaIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	url := testenv.MySQL(t)
	storetest.NewerSchemaIsRefused(t, testenv.SQL(t, url), func() (*belfry.Store, error) { return mysql.Open(t.Context(), url) })
}

// newUser makes a user who may read and write the database's rows and no more,
// and returns the database's URL with that user in it.
func newUser(t *testing.T, admin, password string) *url.URL {
	u, err := url.Parse(admin)
	storetest.Must(t, err)
	u.User = url.UserPassword(rand.Text(), password)
	account := "'" + u.User.Username() + "'@'127.0.0.1'"
	storetest.Exec(t, testenv.SQL(t, admin), "CREATE USER "+account+" IDENTIFIED BY '"+password+"'",
		"GRANT SELECT, INSERT, UPDATE, DELETE ON "+u.Path[1:]+".* TO "+account)
	return u
}

func TestSchemaMadeByADBA(t *testing.T) {
	t.Parallel()
	admin := testenv.MySQL(t)
	db, url := testenv.SQL(t, admin+"?multiStatements=true"), newUser(t, admin, "plain").String()
	_, err := mysql.Open(t.Context(), url)
	storetest.Refused(t, err, "denied", "belfry schema")

	storetest.Exec(t, db, mysql.Schema(), mysql.Schema(), storetest.Orders)
	storetest.Exercise(t, open(t, url))
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	admin := testenv.MySQL(t)
	open(t, admin)
	for _, password := range storetest.Passwords {
		u := newUser(t, admin, password)
		account := u.User.Username() + ":" + password + "@"
		typed, dsn := "mysql://"+account+u.Host+u.Path, account+"tcp("+u.Host+")"+u.Path
		for _, form := range []string{typed, u.String(), " " + typed + "\n", dsn, "mysql://" + dsn, dsn + "?parseTime=true&loc=Asia/Shanghai"} {
			storetest.Must(t, open(t, form).Close())
		}
		for _, form := range []string{typed, dsn} {
			_, err := mysql.Open(t.Context(), strings.Replace(form, password, password+"x", 1))
			storetest.Refused(t, err, "Access denied")
			storetest.NoLeak(t, err, password)
			_, err = mysql.Open(t.Context(), form+"?parseTime=sometimes")
			storetest.NoLeak(t, err, password)
		}
	}
}

func TestFirstFormatOpens(t *testing.T) {
	t.Parallel()
	storetest.Fixture{Schema: mysql.Schema(), Backslashes: true, Empty: func() (*sql.DB, func() (*belfry.Store, error)) {
		url := testenv.MySQL(t)
		return testenv.SQL(t, url), func() (*belfry.Store, error) { return mysql.Open(t.Context(), url) }
	}}.Check(t)
}
