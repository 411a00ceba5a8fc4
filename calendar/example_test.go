package calendar_test

import (
	"fmt"
	"log"
	"time"

	"github.com/belfry/belfry/calendar"
)

func Example() {
	days, err := calendar.Calendar{
		Name: "cn",
		Off:  []calendar.Day{{Date: "2026-10-01..2026-10-07", Name: "国庆节"}},
		Work: []calendar.Day{{Date: "2026-10-10"}},
	}.Compile()
	if err != nil {
		log.Fatal(err)
	}
	for _, date := range []int{7, 10, 11} {
		ok, reason := days.Works(time.Date(2026, time.October, date, 9, 0, 0, 0, time.UTC))
		fmt.Printf("%d October: %v %q\n", date, ok, reason)
	}
	fmt.Println(days.Knows(2026), days.Knows(2027))
	// Output:
	// 7 October: false "day off: 国庆节"
	// 10 October: true ""
	// 11 October: false "Sunday"
	// true false
}
