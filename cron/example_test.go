package cron_test

import (
	"fmt"
	"log"
	"time"

	"github.com/belfry/belfry/cron"
)

func Example() {
	e, err := cron.Parse("quartz:0 15 10 ? * 6L")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)))
	fmt.Println(e.Describe("en"))
	fmt.Println(e.Describe("zh"))
	// Output:
	// 2027-01-29 10:15:00 +0000 UTC
	// At 10:15 on the last Friday of every month
	// 每月最后一个周五 10:15
}

func ExampleParse_ambiguous() {
	_, err := cron.Parse("0 0 15 ? * 2-6")
	fmt.Println(err)
	// Output:
	// cron "0 0 15 ? * 2-6": field 6 (weekday): "2-6" means Monday to Friday in Quartz but Tuesday to Saturday in Spring; write weekday names, such as MON-FRI or MON,WED, or put quartz: or spring: in front
}

// Berlin has no 02:30 on 28 March 2027, so that day's run starts at 03:00.
func ExampleExpr_Next() {
	berlin, _ := cron.LoadZone("Europe/Berlin")
	e, _ := cron.Parse("30 2 * * *")
	t := time.Date(2027, 3, 27, 0, 0, 0, 0, berlin)
	for range 3 {
		t = e.Next(t)
		fmt.Println(t)
	}
	// Output:
	// 2027-03-27 02:30:00 +0100 CET
	// 2027-03-28 03:00:00 +0200 CEST
	// 2027-03-29 02:30:00 +0200 CEST
}

func ExampleExpr_Count() {
	e, _ := cron.Parse("*/15 9-17 * * MON-FRI")
	down := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	fmt.Println(e.Count(down, down.AddDate(0, 1, 0)))
	// Output: 756 2027-01-29 17:45:00 +0000 UTC
}
