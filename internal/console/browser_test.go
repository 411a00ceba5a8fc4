package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

// browser is Chromium with a console open. Whatever it logs, such as an exception
// or a breach of the content policy, fails the test.
type browser struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func openBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Chromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", "en"),
		// One process for all pages, and no animation to draw, save much processor time.
		chromedp.Flag("disable-features", "BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,site-per-process,Translate"), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil {
				return
			}
			// The test provokes a conflict and an outage; Chromium's advice on forms is not an error.
			if expected := strings.Contains(m.Text, "status of 409") || strings.Contains(m.Text, "status of 502"); !expected && m.Source != "recommendation" {
				t.Errorf("the browser logged %v (%s)", m, m.URL)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); closeBrowser(); cancel(); <-done })
	return &browser{t: t, ctx: ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) open(to string) { b.t.Helper(); b.do(chromedp.Navigate(b.base + to)) }

// leave takes a step that loads another page.
func (b *browser) leave(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, step)
	check(b.t, err)
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func write(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), text)
}

// until waits for a JavaScript expression to be true.
func (b *browser) until(expression string) {
	b.t.Helper()
	testenv.Eventually(b.t, expression, func() bool {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("{ const $ = (s) => document.querySelector(s); Boolean("+expression+") }"))
		return ok && err == nil
	})
}

func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("$(%q).textContent.includes(%q)", selector, text))
}

func TestBrowser(t *testing.T) {
	w, b := newSite(t), openBrowser(t)
	var (
		refreshes atomic.Int64
		down      atomic.Bool
	)
	mux := http.NewServeMux()
	mux.Handle("/ops/belfry/", http.StripPrefix("/ops/belfry", w.handler))
	mux.Handle("/", w.handler)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Belfry-Refresh") != "" {
			refreshes.Add(1)
		}
		if down.Load() {
			rw.WriteHeader(http.StatusBadGateway)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/console.js") { // its timers run ten times as fast
			script := httptest.NewRecorder()
			mux.ServeHTTP(script, r)
			rw.Header().Set("Content-Type", script.Header().Get("Content-Type"))
			fmt.Fprint(rw, "const setTimeout = (f, ms) => globalThis.setTimeout(f, ms / 10);", script.Body)
			return
		}
		mux.ServeHTTP(rw, r)
	}))
	defer server.Close()
	step := func(name string, f func(*testing.T, *browser)) {
		if !t.Run(name, func(t *testing.T) { f(t, &browser{t, b.ctx, b.base}) }) {
			t.FailNow()
		}
	}
	signIn := func(_ *testing.T, b *browser) {
		b.open("jobs")
		b.leave(write("[name=token]", adminToken+"\r"))
		b.until(fmt.Sprintf("location.href === %q && document.cookie === ''", b.base+"jobs"))
	}

	b.base = server.URL + "/ops/belfry/"
	step("sign in under a prefix", signIn)

	step("editor", func(t *testing.T, b *browser) {
		b.leave(chromedp.KeyEvent("n"))
		b.until(`document.activeElement.name === "id"`)
		b.do(write("#id-input", "report"), write("#task-input", "ok"), write("#zone-input", "Asia/Tokyo"), write("#schedule-input", "0 9 * *"))
		b.until(`$("#schedule-error").textContent && $("#schedule-input").ariaInvalid === "true"`)
		b.do(write("#schedule-input", " MON"))
		b.until(`!$("#schedule-error").textContent && $("#forecast").textContent.match(/09:00:00 \+09:00/g).length === 5`)
		b.leave(click("#save"))
		b.sees("#why", "On schedule")

		b.leave(chromedp.KeyEvent("e"))
		check(t, w.s.Update(t.Context(), "report", func(j *belfry.Job) error { j.Attempts = 3; return nil }))
		b.leave(write("#description-input", "weekly\r"))
		b.sees("#conflict", "Attempts")
		b.leave(click("#save"))
		if j := w.job("report"); j.Attempts != 3 || j.Description != "weekly" {
			t.Errorf("the job is %+v", j.Job)
		}
	})

	step("a refresh keeps what the person is doing", func(t *testing.T, b *browser) {
		b.do(chromedp.KeyEvent("g"))
		b.leave(chromedp.KeyEvent("j"))
		b.do(chromedp.KeyEvent("jx"))
		b.until(`getSelection().selectAllChildren($("td small")) ?? true`)
		w.put(belfry.Job{ID: oddID, Task: "ok", Schedule: "@daily"})
		b.until(`document.querySelectorAll("tbody tr").length === 2`)
		b.until(`document.activeElement.textContent === "report" && $("[name=pick]:checked").value === "report" &&
			String(getSelection()) === "weekly" && $("#picked").textContent === "1" && !$("#x")`)

		b.do(chromedp.KeyEvent("?"))
		down.Store(true)
		b.until(`!$("#offline").hidden`)
		down.Store(false)
		b.until(`$("#offline").hidden && $("dialog").open`)
		b.do(click("dialog button"), click("#pick-all"))
		b.leave(click(".bulk .cancel"))
		b.leave(click("[name=confirmed]"))
		b.sees("#flash", "Cancelled: 2 of 2 jobs")
		if _, err := w.s.Get(t.Context(), oddID); !errors.Is(err, belfry.ErrNotFound) {
			t.Errorf("after cancelling: %v", err)
		}
	})

	step("a log follows its run", func(t *testing.T, b *browser) {
		w.put(belfry.Job{ID: "export", Task: "wait", Schedule: "@now"})
		for i := range 100 {
			w.lines <- fmt.Sprint("line-", i)
		}
		b.open("job?id=export")
		b.leave(click("#why a"))
		b.until(`$("#log").scrollTop > 0`)
		w.lines <- "second"
		b.sees("#log", "second")
		b.until(`$("#log").scrollHeight - $("#log").scrollTop - $("#log").clientHeight < 2`)

		b.until(`($("#log").scrollTop = 40) && Object.defineProperty(document, "hidden", { value: true, configurable: true })`)
		before := refreshes.Load()
		close(w.lines)
		time.Sleep(time.Second) // five refreshes' worth; one may have been on its way
		if n := refreshes.Load() - before; n > 1 {
			t.Errorf("a hidden tab refreshed %d times", n)
		}
		b.until(`delete document.hidden && document.dispatchEvent(new Event("visibilitychange"))`)
		b.sees("h1", "succeeded")
		b.until(`$("#log").scrollTop === 40`)
	})

	step("a session that ends leads to the sign-in", func(_ *testing.T, b *browser) {
		b.until(`fetch("signout", { method: "POST" })`)
		b.until(`$("[name=token]")`)
	})

	b.base = server.URL + "/"
	step("sign in without a prefix", signIn)

	step("long names leave the buttons of jobs in view", func(_ *testing.T, b *browser) {
		w.put(belfry.Job{ID: "settle-the-payments-of-the-eastern-region", Task: "com.example.billing.job.SettlePaymentsJob", Schedule: "@daily"})
		b.open("jobs")
		b.until(`$(".jobs a.button").offsetWidth > 0 && $(".card").scrollWidth <= $(".card").clientWidth`)
	})

	step("every page fits a phone, in Chinese and dark", func(_ *testing.T, b *browser) {
		long := strings.Repeat("w", 255)
		w.put(belfry.Job{ID: long, Task: "fail", Schedule: "@every 1h", Description: long})
		b.leave(click("[name=lang]"))
		b.leave(click("[value=dark]"))
		b.do(chromedp.EmulateViewport(360, 740))
		for _, to := range append(everyPage, link("job", "id", long), link("edit", "id", long)) {
			b.open(to)
			b.until(`$("html").lang === "zh-CN" && getComputedStyle($("html")).colorScheme === "dark" && $("html").scrollWidth <= innerWidth`)
		}
		b.until(`$("#forecast").getBoundingClientRect().top < $("details:nth-of-type(3)").getBoundingClientRect().top`)
	})
}
