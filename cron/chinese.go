package cron

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The phrases are written without spaces; spaceOut adds them at the end.
var chinese = &language{
	comma:    "、",
	and:      "和",
	through:  "%s至%s",
	at:       "%s",
	window:   "%s至%s",
	within:   "%[2]s，%[1]s一次",
	narrowed: "%[2]s，%[1]s",
	every: func(n int, u unit) string {
		name := [...]string{second: "秒", minute: "分钟", hour: "小时"}[u]
		if n == 1 {
			return "每" + name
		}
		return fmt.Sprintf("每%d%s", n, name)
	},
	stepped:        "%[4]s从%[1]s到%[2]s，%[3]s一次",
	hourlyAt:       "每小时的%s",
	hourlyAtSecond: "每小时的%d分%d秒",
	minutelyAt:     "每分钟的%s",
	atSecond:       "%s（第%d秒）",
	duringMinutes:  "每小时的%[2]s内，%[1]s",
	inHours:        "%s",
	noun: func(values string, _ int, u unit) string {
		return fmt.Sprintf([...]string{second: "第%s秒", minute: "第%s分钟", hour: "%s点"}[u], values)
	},
}

func (e *Expr) inChinese() string {
	text, listed := chinese.timeOfDay(e)
	days := e.chineseDays()
	switch {
	case days == "" && (listed || unicode.IsDigit(rune(text[0]))):
		text = "每天" + text
	case days == "":
	case unicode.IsDigit(rune(text[0])) && !strings.Contains(days, "，"):
		text = days + text
	default:
		text = days + "，" + text
	}
	if e.zone != nil {
		return spaceOut(text) + "（" + e.zone.String() + "）"
	}
	return spaceOut(text)
}

// chineseDays describes the years, months and days, or is empty for every day.
func (e *Expr) chineseDays() string {
	var scope string
	if e.years != nil {
		scope = chineseYears(e.years)
	} else if e.months != allMonths {
		scope = "每年"
	}
	if e.months != allMonths {
		scope += chinese.list(e.months.all, func(n int) string { return fmt.Sprintf("%d月", n) })
	}
	d := e.days
	switch {
	case d.weekly() && d.weekdays == allWeekdays && scope == "":
		return ""
	case d.weekly() && d.weekdays == allWeekdays:
		return scope + "的每天"
	case d.weekly() && scope == "":
		return "每" + chineseWeekdays(d)
	case d.weekly():
		return scope + "的每" + chineseWeekdays(d)
	case e.months == allMonths:
		scope += "每月"
	case e.months.len() > 1 || d.dates == 0 || d.dates == allDates:
		scope += "的"
	}
	switch {
	case d.dates == allDates:
		return scope + chineseWeekdays(d)
	case d.weekdays == allWeekdays:
		return scope + chineseDates(d)
	case d.either:
		return scope + chineseDates(d) + "，以及当月所有的" + chineseWeekdays(d)
	}
	return scope + chineseDates(d) + "（仅当这天是" + strings.Replace(chineseWeekdays(d), "和", "或", 1) + "）"
}

func chineseDates(d days) string {
	date := func(n int) string { return fmt.Sprintf("%d日", n) }
	fromEnd := func(n int) string {
		if n == 0 {
			return "最后一天"
		}
		return fmt.Sprintf("倒数第%d天", n+1)
	}
	items := chinese.items(d.dates.all, date)
	if step := longStep(d.dates.all); step > 0 {
		items = []string{fmt.Sprintf("%s至%s（每%d天）", date(d.dates.first()), date(d.dates.last()), step)}
	}
	for n := range set(d.nearest).all {
		items = append(items, "离"+date(n)+"最近的工作日")
	}
	for n := range set(d.nearestFromEnd).all {
		if n == 0 {
			items = append(items, "最后一个工作日")
		} else {
			items = append(items, "离"+fromEnd(n)+"最近的工作日")
		}
	}
	for n := range set(d.fromEnd).all {
		items = append(items, fromEnd(n))
	}
	return chinese.join(items)
}

func chineseWeekdays(d days) string {
	name := func(n int) string { return "周" + string([]rune("日一二三四五六")[n%7]) }
	items := chinese.items(weekOrder(d.weekdays).all, name)
	weeks := [...]string{"第一个", "第二个", "第三个", "第四个", "第五个", "最后一个"}
	for week, weekdays := range append(d.nth[:], d.last) {
		for n := range set(weekdays).all {
			items = append(items, weeks[week]+name(n))
		}
	}
	return chinese.join(items)
}

func chineseYears(years *yearSet) string {
	if step := longStep(years.all); step > 0 {
		all := slices.Collect(years.all)
		return fmt.Sprintf("%d年至%d年每%d年，", all[0], all[len(all)-1], step)
	}
	return chinese.list(years.all, func(n int) string { return fmt.Sprintf("%d年", n) })
}

// spaceOut puts a space wherever a digit meets a Chinese character.
func spaceOut(s string) string {
	var b strings.Builder
	var prev rune
	for _, r := range s {
		if unicode.IsDigit(prev) && unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, prev) && unicode.IsDigit(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		prev = r
	}
	return b.String()
}
