package alert

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/duration"
)

// language is the wording of messages.
type language struct {
	// counts are the parts of a title, lines say what happened to {subject}, and
	// ends say that it is over. Where wording depends on {n}, the singular comes
	// first and | parts the two.
	counts, lines, ends map[kind]string

	node, job, task, others, example, more, colon, comma string
}

func languageOf(code string) *language {
	switch code, _, _ := strings.Cut(strings.ToLower(code), "-"); code {
	case "en":
		return &english
	case "zh":
		return &chinese
	}
	return nil
}

var english = language{
	counts: map[kind]string{
		dead:      "1 node died|{n} nodes died",
		failed:    "1 run failed|{n} runs failed",
		lost:      "1 run lost|{n} runs lost",
		expired:   "1 run expired|{n} runs expired",
		late:      "1 job late|{n} jobs late",
		problem:   "1 problem|{n} problems",
		recovered: "{n} recovered",
		test:      "test alert",
	},
	lines: map[kind]string{
		dead:    "{subject} died|{subject} died {n} times",
		failed:  "{subject} failed|{subject} failed {n} times",
		lost:    "{subject} lost a run|{subject} lost {n} runs",
		expired: "{subject} had a run expire|{subject} had {n} runs expire",
		late:    "{subject} has a job waiting, due {age} ago|{subject} has {n} jobs waiting, the oldest due {age} ago",
		problem: "{subject} has a problem|{subject} has {n} jobs with problems",
		test:    "This channel works.",
	},
	ends: map[kind]string{
		dead:    "{subject} is back",
		failed:  "{subject} succeeds again",
		late:    "{subject} is no longer late",
		problem: "{subject} no longer has a problem",
	},
	node: "Node %s", job: "Job %s", task: "Task %s", others: "The rest",
	example: " (job %s)| (such as job %s)", more: "… and %d more", colon: ": ", comma: ", ",
}

var chinese = language{
	counts: map[kind]string{
		dead:      "{n} 个节点失联",
		failed:    "{n} 次运行失败",
		lost:      "{n} 次运行丢失",
		expired:   "{n} 次运行过期",
		late:      "{n} 个作业延迟",
		problem:   "{n} 项异常",
		recovered: "{n} 项已恢复",
		test:      "测试告警",
	},
	lines: map[kind]string{
		dead:    "{subject} 已失联|{subject} 失联 {n} 次",
		failed:  "{subject} 运行失败|{subject} 失败 {n} 次",
		lost:    "{subject} 丢失 {n} 次运行",
		expired: "{subject} 有 {n} 次运行过期",
		late:    "{subject} 有 {n} 个作业在等待，最长已延迟 {age}",
		problem: "{subject} 出现异常|{subject} 有 {n} 个作业异常",
		test:    "此通道工作正常。",
	},
	ends: map[kind]string{
		dead:    "{subject} 已重新上线",
		failed:  "{subject} 已恢复成功",
		late:    "{subject} 不再延迟",
		problem: "{subject} 的异常已消除",
	},
	node: "节点 %s", job: "作业 %s", task: "任务 %s", others: "其余",
	example: "（作业 %s）|（如作业 %s）", more: "……另有 %d 项", colon: "：", comma: "，",
}

// form picks the wording for n, and fills n in.
func form(wording string, n int) string {
	if one, many, two := strings.Cut(wording, "|"); two && n != 1 {
		wording = many
	} else {
		wording = one
	}
	return strings.ReplaceAll(wording, "{n}", strconv.Itoa(n))
}

// title sums m up, and names its subject if it has just one.
func (l *language) title(m *message) string {
	var parts []string
	counts := map[kind]int{}
	for _, it := range m.Items {
		counts[it.Kind] += it.Count
	}
	for _, k := range kinds {
		if n, ok := counts[k]; ok {
			parts = append(parts, form(l.counts[k], n))
		}
	}
	title := "Belfry" + l.colon + strings.Join(parts, l.comma)
	subject := l.subject(m.Items[0])
	if subject == l.others || slices.ContainsFunc(m.Items, func(it item) bool { return l.subject(it) != subject }) {
		return title
	}
	return title + " · " + oneLine(subject, 80)
}

func (l *language) subject(it item) string {
	switch {
	case it.Node != "":
		return fmt.Sprintf(l.node, it.Node)
	case it.Job != "":
		return fmt.Sprintf(l.job, it.Job)
	case it.Task != "":
		return fmt.Sprintf(l.task, it.Task)
	}
	return l.others
}

func (l *language) line(it item, now time.Time) string {
	wording := l.lines[it.Kind]
	if it.Kind == recovered {
		wording = l.ends[it.Was]
	}
	age := duration.Format(now.Sub(it.Time).Round(time.Second))
	line := strings.NewReplacer("{subject}", l.subject(it), "{age}", age).Replace(form(wording, it.Count))
	if it.Example != "" {
		line += fmt.Sprintf(form(l.example, it.Count), it.Example)
	}
	if it.Detail != "" {
		line += l.colon + it.Detail
	}
	return oneLine(line, 1000)
}
