package main

// The stores.
const (
	memory  = "memory"
	pg      = "postgres"
	lite    = "sqlite"
	mariadb = "mariadb"
)

// self is the contender that the others are compared with.
const self = "belfry"

// workers is how many runs Belfry and River may have under way.
const workers = 2000

// A workload is one piece of work, which each contender does in turn.
type workload struct {
	name       string
	title      string // in the chart; without one it is left out
	store      string
	contenders []string
	// prepare, if set, fills the database in a process of its own.
	prepare func(*trial)
	run     func(*trial)
	// goals are keyed by the name of a figure that run reports.
	goals goals
}

func workloads(group string) []workload {
	switch group {
	case "peers":
		return peerWorkloads()
	case "growth":
		return onEachStore(growthWorkloads())
	case "interfaces":
		return onEachStore(interfaceWorkloads())
	}
	return nil
}

func peerWorkloads() []workload {
	river, quartz := []string{self, "river"}, []string{self, "quartz-100", "quartz-1000"}
	faster := func(target, aim float64) goal { return goal{target: times(target), aim: times(aim)} }
	punctual := goals{
		"p50 lateness": {peer: quartzPrefix, peerIn: "lateness/postgres", aim: times(2)},
		"p99 lateness": {peer: "river", target: times(5)},
		"early":        {target: atMost(0)},
	}
	return []workload{
		{name: "burst/postgres", title: "100,000 timers due at once, PostgreSQL", store: pg,
			contenders: river, run: burst, goals: goals{"throughput": faster(2.5, 4)}},
		{name: "burst/sqlite", title: "100,000 timers due at once, SQLite", store: lite,
			contenders: river, run: burst, goals: goals{"throughput": faster(15, 25)}},
		{name: "burst/mariadb", store: mariadb,
			contenders: []string{self, "sql"}, run: burst, goals: goals{"throughput": faster(0.5, 0.75)}},
		{name: "lateness/postgres", title: "200 timers a second, PostgreSQL", store: pg,
			contenders: []string{self, "river", "quartz-1", "quartz-20"}, run: lateness, goals: punctual},
		{name: "lateness/sqlite", title: "200 timers a second, SQLite", store: lite,
			contenders: river, run: lateness, goals: punctual},
		{name: "put-single/postgres", title: "Single puts from 32 goroutines, PostgreSQL", store: pg,
			contenders: river, run: puts(16_000, 32, 1), goals: goals{"throughput": faster(4, 8)}},
		{name: "put-batch/postgres", title: "Puts in batches of 1,000, PostgreSQL", store: pg,
			contenders: river, run: puts(100_000, 1, batchSize), goals: goals{"throughput": faster(2, 3)}},
		{name: "cron-1000/postgres", store: pg, contenders: quartz, run: everySecond(1000)},
		{name: "cron-10000/postgres", store: pg, contenders: []string{self}, run: everySecond(10_000), goals: goals{"missed": {target: atMost(0)}}},
		{name: "cron-25000/postgres", store: pg, contenders: []string{self}, run: everySecond(25_000), goals: goals{"missed": {aim: atMost(0)}}},
		{name: "edit/memory", title: "100,000 jobs in a running scheduler, in memory", store: memory,
			contenders: []string{self, "gocron"}, run: edit, goals: goals{"add all": faster(3, 6), "reschedule one": faster(3, 6)}},
		{name: "cron-100000/memory", title: "100,000 jobs due each second, in memory", store: memory,
			contenders: []string{self, "robfig"}, run: everySecond(100_000), goals: goals{"p99 lateness": faster(1, 2), "missed": {target: atMost(0)}}},
		{name: "heap/memory", title: "100,000 jobs at rest, in memory", store: memory,
			contenders: []string{self, "gocron", "robfig"}, run: heap, goals: goals{"heap per job": {target: atMost(500), aim: atMost(300)}}},
		{name: "expressions", title: "Cron expressions", store: memory,
			contenders: []string{self, "robfig"}, run: expressions, goals: goals{
				"Parse": faster(2, 4), "Next, every 5 s": faster(2, 4), "Next, weekdays": faster(2, 4), "Next, 29 February": faster(2, 4),
				"allocations in Next": {target: atMost(0)},
			}},
	}
}

// onEachStore repeats workloads for every SQL store. Those without contenders are Belfry's alone.
func onEachStore(list []workload) (all []workload) {
	for _, w := range list {
		if w.contenders == nil {
			w.contenders = []string{self}
		}
		name := w.name
		for _, w.store = range []string{pg, lite, mariadb} {
			w.name = name + "/" + w.store
			all = append(all, w)
		}
	}
	return all
}
