package cron_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

var descriptions = map[string][2]string{
	"* * * * * *":                     {"Every second", "每秒"},
	"0/5 * * * * ?":                   {"Every 5 seconds", "每 5 秒"},
	"* * * * *":                       {"Every minute", "每分钟"},
	"*/10 * * * *":                    {"Every 10 minutes", "每 10 分钟"},
	"*/7 * * * *":                     {"Every 7 minutes from minute 0 to minute 56 of every hour", "每小时从第 0 分钟到第 56 分钟，每 7 分钟一次"},
	"5/15 * * * *":                    {"Every hour at minutes 5, 20, 35 and 50", "每小时的第 5、20、35 和 50 分钟"},
	"30 * * * * *":                    {"Every minute, at second 30", "每分钟（第 30 秒）"},
	"30 */5 * * * *":                  {"Every 5 minutes, at second 30", "每 5 分钟（第 30 秒）"},
	"10-20 * * * * *":                 {"Every minute at seconds 10 to 20", "每分钟的第 10 至 20 秒"},
	"*/7 * * * * *":                   {"Every 7 seconds from second 0 to second 56 of every minute", "每分钟从第 0 秒到第 56 秒，每 7 秒一次"},
	"*/10 0,30 * * * *":               {"Every 10 seconds, during minutes 0 and 30 of each hour", "每小时的第 0 和 30 分钟内，每 10 秒"},
	"@hourly":                         {"Every hour", "每小时"},
	"15 * * * *":                      {"Every hour at minute 15", "每小时的第 15 分钟"},
	"30 15 * * * *":                   {"Every hour at minute 15, second 30", "每小时的 15 分 30 秒"},
	"0 */2 * * *":                     {"Every 2 hours", "每 2 小时"},
	"30 */2 * * *":                    {"Every 2 hours from 00:30 to 22:30", "每天 00:30 至 22:30，每 2 小时一次"},
	"0 9-17 * * *":                    {"Every hour from 09:00 to 17:00", "每天 09:00 至 17:00，每小时一次"},
	"0 1,2,5,9,20 * * *":              {"At 01:00, 02:00, 05:00, 09:00 and 20:00 every day", "每天 01:00、02:00、05:00、09:00 和 20:00"},
	"*/15 9-17 * * MON-FRI":           {"Every 15 minutes from 09:00 to 17:45, Monday to Friday", "每周一至周五 09:00 至 17:45，每 15 分钟一次"},
	"*/15 22-2 * * *":                 {"Every 15 minutes from 00:00 to 02:45 and from 22:00 to 23:45", "每天 00:00 至 02:45 和 22:00 至 23:45，每 15 分钟一次"},
	"*/15 */3 * * *":                  {"Every 15 minutes, during hours 0, 3, 6, 9, 12, 15, 18 and 21", "每天 0、3、6、9、12、15、18 和 21 点，每 15 分钟"},
	"5,10,40 9-11 * * *":              {"Every hour at minutes 5, 10 and 40, from 09:05 to 11:40", "每天 09:05 至 11:40，每小时的第 5、10 和 40 分钟"},
	"0-5 14 * * *":                    {"Every minute from 14:00 to 14:05", "每天 14:00 至 14:05，每分钟一次"},
	"0 0/5 14,18 * * ?":               {"Every 5 minutes from 14:00 to 14:55 and from 18:00 to 18:55", "每天 14:00 至 14:55 和 18:00 至 18:55，每 5 分钟一次"},
	"* 55 2 * * *":                    {"Every second from 02:55:00 to 02:55:59", "每天 02:55:00 至 02:55:59，每秒一次"},
	"@daily":                          {"At 00:00 every day", "每天 00:00"},
	"0 9,18 * * *":                    {"At 09:00 and 18:00 every day", "每天 09:00 和 18:00"},
	"0 2 * * 1-5":                     {"At 02:00, Monday to Friday", "每周一至周五 02:00"},
	"@weekly":                         {"At 00:00 on Sundays", "每周日 00:00"},
	"0 9 * * SAT,SUN":                 {"At 09:00 on Saturdays and Sundays", "每周六和周日 09:00"},
	"0 9 * * SUN-THU":                 {"At 09:00, Sunday to Thursday", "每周日至周四 09:00"},
	"0 9 * * FRI-MON":                 {"At 09:00 on Mondays and Friday to Sunday", "每周一和周五至周日 09:00"},
	"@monthly":                        {"At 00:00 on the 1st of every month", "每月 1 日 00:00"},
	"@yearly":                         {"At 00:00 on the 1st of January", "每年 1 月 1 日 00:00"},
	"0 0 1,15 * *":                    {"At 00:00 on the 1st and the 15th of every month", "每月 1 日和 15 日 00:00"},
	"0 0 */2 * *":                     {"At 00:00 on every 2nd day from the 1st to the 31st of every month", "每月 1 日至 31 日（每 2 天）00:00"},
	"0 0 1-7 3,6 *":                   {"At 00:00 on the 1st to the 7th of March and June", "每年 3 月和 6 月的 1 日至 7 日 00:00"},
	"0 0 L * *":                       {"At 00:00 on the last day of every month", "每月最后一天 00:00"},
	"0 0 L-2 * *":                     {"At 00:00 on the 3rd-to-last day of every month", "每月倒数第 3 天 00:00"},
	"0 0 LW * *":                      {"At 00:00 on the last weekday of every month", "每月最后一个工作日 00:00"},
	"0 0 15W * *":                     {"At 00:00 on the weekday nearest the 15th of every month", "每月离 15 日最近的工作日 00:00"},
	"0 0 L-3W * *":                    {"At 00:00 on the weekday nearest the 4th-to-last day of every month", "每月离倒数第 4 天最近的工作日 00:00"},
	"0 0 * 11 THU#4":                  {"At 00:00 on the fourth Thursday of November", "每年 11 月的第四个周四 00:00"},
	"0 0 * 6-8 MON,FRI#1":             {"At 00:00 on Mondays and the first Friday of the month, in June to August", "每年 6 月至 8 月的周一和第一个周五 00:00"},
	"0 0 * 1 *":                       {"At 00:00 every day in January", "每年 1 月的每天 00:00"},
	"0 0 * 1,7 MON":                   {"At 00:00 on Mondays in January and July", "每年 1 月和 7 月的每周一 00:00"},
	"0 0 1,15 * FRI":                  {"At 00:00 on the 1st and the 15th of the month and also on Fridays", "每月 1 日和 15 日，以及当月所有的周五，00:00"},
	"0 0 1 6 MON-FRI":                 {"At 00:00 on the 1st of the month and also Monday to Friday, in June", "每年 6 月 1 日，以及当月所有的周一至周五，00:00"},
	"0 0 0 13 * FRI":                  {"At 00:00 on the 13th of every month, but only on Fridays", "每月 13 日（仅当这天是周五）00:00"},
	"0 0 0 1-7 * SAT,SUN":             {"At 00:00 on the 1st to the 7th of every month, but only on Saturdays and Sundays", "每月 1 日至 7 日（仅当这天是周六或周日）00:00"},
	"0 0 12 1 1 ? 2030":               {"At 12:00 on the 1st of January in 2030", "2030 年 1 月 1 日 12:00"},
	"0 0 12 * * ? 2027-2030":          {"At 12:00 every day in 2027 to 2030", "2027 年至 2030 年的每天 12:00"},
	"0 0 12 L * ? 2028/4":             {"At 12:00 on the last day of every month in every 4th year from 2028 to 2196", "2028 年至 2196 年每 4 年，每月最后一天，12:00"},
	"CRON_TZ=Asia/Shanghai 0 9 * * *": {"At 09:00 every day (Asia/Shanghai)", "每天 09:00（Asia/Shanghai）"},
}

func TestDescribe(t *testing.T) {
	for text, want := range descriptions {
		e := parse(t, text)
		if got := [2]string{e.Describe(""), e.Describe("zh-CN")}; got != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

// A description leaves nothing out: expressions that share one fire alike.
func TestDescriptionsTellSchedulesApart(t *testing.T) {
	var texts []string
	for _, r := range readRows(t, "expressions.tsv") {
		if r.want != "invalid" {
			texts = append(texts, r.dialect+":"+r.expr)
		}
	}
	r := rand.New(rand.NewPCG(7, 8))
	for range 1500 {
		texts = append(texts, randomClock(r).text+" * * *", randomCalendar(r).text)
	}
	from := instant(t, "2027-01-01T00:00:00Z")
	seen := map[string]struct{ text, firings string }{}
	for _, text := range texts {
		e := parse(t, text)
		firings := answer(text, from) + fmt.Sprint(e.Count(from, from.AddDate(1, 0, 0)))
		for _, words := range []string{e.Describe("en"), e.Describe("zh")} {
			if other, ok := seen[words]; ok && other.firings != firings {
				t.Errorf("%q and %q differ, but both are %q", text, other.text, words)
			}
			seen[words] = struct{ text, firings string }{text, firings}
		}
	}
}
