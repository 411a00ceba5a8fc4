// Bench runs Belfry and its peers on the same workloads, on throw-away servers,
// and prints a Markdown table. README.md describes each workload.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// options are the flags that shape a run.
type options struct {
	Group      string
	Workloads  *regexp.Regexp
	Contenders *regexp.Regexp
	Rounds     int
	Scale      float64
	Steady     time.Duration
	Profile    string `json:"-"`
	JSON, SVG  string `json:"-"`
}

func main() {
	log.SetFlags(0)
	runTrialIfChild()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	o := options{Workloads: new(regexp.Regexp), Contenders: new(regexp.Regexp)}
	all := regexp.MustCompile("")
	flag.StringVar(&o.Group, "group", "peers", "peers, growth or interfaces")
	flag.TextVar(o.Workloads, "workloads", all, "run the workloads that match this `regexp`")
	flag.TextVar(o.Contenders, "contenders", all, "run the contenders that match this `regexp`")
	flag.IntVar(&o.Rounds, "rounds", 3, "how often to take each measurement")
	flag.Float64Var(&o.Scale, "scale", 1, "multiply sizes and durations; goals are judged at 1 only")
	flag.DurationVar(&o.Steady, "steady", 10*time.Minute, "how long the steady workloads last")
	flag.StringVar(&o.Profile, "cpuprofile", "", "write a profile of the timed part of Belfry's last measurement to `file`")
	flag.StringVar(&o.JSON, "json", "", "write every sample to `file`, as it is taken")
	flag.StringVar(&o.SVG, "svg", "", "write a chart to `file`")
	list := flag.Bool("list", false, "list the workloads and their contenders, and run none")
	flag.Parse()
	if flag.NArg() > 0 || o.Rounds < 1 || o.Scale <= 0 {
		return errors.New("give flags only, with -rounds and -scale above zero; see -help")
	}
	chosen := o.choose()
	if len(chosen) == 0 {
		return fmt.Errorf("nothing in group %q matches; see -list and -help", o.Group)
	}
	if *list {
		for _, w := range chosen {
			fmt.Println(w.name, w.contenders)
		}
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := measure(ctx, o, chosen)
	fmt.Print(r.markdown())
	errs := []error{r.save(), ctx.Err()}
	if len(r.Failed) > 0 {
		errs = append(errs, fmt.Errorf("%d of the measurements failed", len(r.Failed)))
	}
	return errors.Join(errs...)
}

// choose returns the workloads that o selects, with only the selected contenders.
func (o options) choose() (chosen []workload) {
	for _, w := range workloads(o.Group) {
		w.contenders = slices.DeleteFunc(slices.Clone(w.contenders), func(c string) bool { return !o.Contenders.MatchString(c) })
		if len(w.contenders) > 0 && o.Workloads.MatchString(w.name) {
			chosen = append(chosen, w)
		}
	}
	return chosen
}
