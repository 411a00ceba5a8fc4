package web_test

import (
	"context"
	"database/sql"
	"net/url"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/web"
)

// busySite has the declared job "Report", which is running.
func busySite(t *testing.T, store *belfry.Store) *site {
	s := newScheduler(store)
	testenv.Require(t, s.Declare(slow.Job("Report", "0 0 0 1 1 *", note{})))
	w := serve(t, s, web.Options{Token: adminToken})
	w.want(200, "POST jobs/Report/run", "")
	w.await("Report", "running")
	return w
}

func TestShortUpdate(t *testing.T) {
	w := busySite(t, nil)
	w.want(200, "POST /schedule/UPDATE/report", "cron="+url.QueryEscape("* * * * * ?"), "Content-Type", "application/x-www-form-urlencoded").
		has(t, `"name":"Report"`, `"cron":"* * * * * ?"`, `"active":true`)
	w.await("Report", "interrupted")
	testenv.Eventually(t, "a run on the new cron", func() bool {
		runs := w.runs("Report", "running")
		return len(runs) == 1 && !runs[0].Manual
	})
}

func TestShortCronIsSprings(t *testing.T) {
	w := newSite(t)
	w.want(200, "PUT jobs/a", yearly)
	for cron, want := range map[string]string{
		"0 0 9 ? * 1":             "Monday",
		"quartz:0 0 9 ? * 1":      "Sunday",
		"unix:0 9 * * 2":          "Tuesday",
		"CRON_TZ=UTC 0 0 9 ? * 3": "Wednesday",
		"@weekly":                 "Sunday",
	} {
		w.want(200, "POST /schedule/update/a?cron="+url.QueryEscape(cron), "")
		if day := must(w.s.Get(t.Context(), "a")).Next.Weekday().String(); day != want {
			t.Errorf("%s is next on a %s, want %s", cron, day, want)
		}
	}
	const form = "--b\r\nContent-Disposition: form-data; name=\"cron\"\r\n\r\n0 0 7 * * *\r\n--b--\r\n"
	w.want(200, "POST /schedule/update/a", form, "Content-Type", "multipart/form-data; boundary=b").has(t, `"0 0 7 * * *"`)
}

func TestShortInvalidCronDisturbsNothing(t *testing.T) {
	w := busySite(t, nil)
	before := w.want(200, "GET jobs/Report", "").body
	for _, cron := range []string{"", "nonsense", "0 0 25 * * ?", "*/5 * * * *", "0 0 0 30 2 *", "-", "@every 5"} {
		w.want(400, "POST /schedule/update/Report", "cron="+url.QueryEscape(cron)).has(t, `"field":"cron"`)
	}
	w.want(400, "POST /schedule/update/Report", "cron=0 0 25 * * *").has(t, `job \"Report\": cron \"0 0 25 * * *\": field 3`)
	if after := w.want(200, "GET jobs/Report", "").body; after != before || len(w.runs("Report", "interrupted")) > 0 {
		t.Errorf("the job was\n%s and is\n%s", before, after)
	}
}

func TestShortCancelAndRestart(t *testing.T) {
	for off, on := range map[string]string{"cancel": "restart", "Delete": "RELOAD"} {
		w := busySite(t, nil)
		w.want(200, "POST /schedule/"+off+"/REPORT", "").has(t, `"active":false`)
		w.await("Report", "interrupted")
		w.want(200, "POST /schedule/anything/at-all", "").has(t, `{"name":"Report","cron":"0 0 0 1 1 *","active":false}`)
		w.want(200, "POST jobs/Report/run", "")
		w.await("Report", "running")
		w.want(200, "POST /schedule/"+on+"/report", "").has(t, `"active":true`, `"next":`)
		testenv.Eventually(t, "a second interruption", func() bool { return len(w.runs("Report", "interrupted")) == 2 })
		w.want(200, "POST /schedule/list", "").has(t, `"active":true`)
	}
}

func TestShortNames(t *testing.T) {
	w := newSite(t)
	w.want(200, "POST jobs", batchOf("sync", "SYNC", "Übertrag/日报", "resync", "ДЕНЬ"))
	w.want(404, "POST /schedule/cancel/syn", "")
	w.want(400, "POST /schedule/cancel", "").has(t, `"field":"name"`)
	w.want(409, "POST /schedule/cancel/Sync", "").has(t, `\"SYNC\" or \"sync\"`)
	w.want(200, "GET jobs?only=paused", "").has(t, `"jobs":[]`)
	for name, id := range map[string]string{"SYNC": "SYNC", "üBERTRAG/日报": "Übertrag/日报", "день": "ДЕНЬ"} {
		w.want(200, "POST /schedule/cancel/"+url.PathEscape(name), "").has(t, `"name":"`+id+`"`)
	}
	w.want(200, "GET jobs/sync", "").lacks(t, "paused")
}

func TestShortEditsOutliveARestart(t *testing.T) {
	store := openFile(t)
	w := busySite(t, store)
	w.want(200, "POST /schedule/update/report", "cron=0 0 3 1 1 *")
	w.want(200, "POST /schedule/cancel/report", "")
	w.stop()
	busySite(t, store).want(200, "POST /schedule/list/all", "").has(t, `"cron":"0 0 3 1 1 *","active":false`)
}

// On SQLite the task holds the only write lock until it is interrupted.
func TestShortInterruptsATransaction(t *testing.T) {
	store := openFile(t)
	must(store.DB().Exec("CREATE TABLE ledger (n INTEGER)"))
	s, wrote := newScheduler(store), make(chan error)
	settle := belfry.NewTask[note]("settle")
	settle.HandleTx(s, func(ctx context.Context, tx *sql.Tx, _ *belfry.Run[note]) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO ledger VALUES (1)")
		wrote <- err
		<-ctx.Done()
		return ctx.Err()
	})
	testenv.Require(t, s.Declare(settle.Job("settle", "@yearly", note{})))
	w := serve(t, s, web.Options{Token: adminToken})
	for i, op := range []string{"update", "restart", "cancel"} {
		testenv.Require(t, s.RunNow(t.Context(), "settle"))
		testenv.Require(t, <-wrote)
		w.want(200, "POST /schedule/"+op+"/Settle", "cron=0 0 3 1 1 *")
		testenv.Eventually(t, op+" to interrupt", func() bool { return len(w.runs("settle", "interrupted")) == i+1 })
	}
	var rows int
	if testenv.Require(t, store.DB().QueryRow("SELECT COUNT(*) FROM ledger").Scan(&rows)); rows != 0 {
		t.Errorf("%d rows were committed", rows)
	}
}
