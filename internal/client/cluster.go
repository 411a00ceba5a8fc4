package client

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry"
)

func (c *client) nodes() *cobra.Command {
	action := func(name, short, done string) *cobra.Command {
		return c.verb(name+" NAME|ADDRESS|LABEL=VALUE", short, done, func(node string) request { return post("nodes", node, name) })
	}
	return listing[belfry.NodeInfo]{
		path: "nodes", key: "nodes",
		header: "NAME STATE RUNNING SEEN ADDRESSES LABELS TASKS",
		row: func(n belfry.NodeInfo) []string {
			var labels []string
			for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
				labels = append(labels, key+"="+n.Labels[key])
			}
			return []string{
				n.Name, n.State, fmt.Sprintf("%d/%d", n.Running, n.Workers), clock(n.Seen),
				strings.Join(n.Addresses, ","), strings.Join(labels, ","), brief(strings.Join(n.Tasks, ",")),
			}
		},
	}.under(c, &cobra.Command{
		Use: "nodes", Short: "List, drain and disable nodes",
		Example: "  belfry nodes\n  belfry nodes drain web-1\n  belfry nodes disable region=east",
	},
		action("drain", "Let nodes finish their runs and take no more, until they restart", "draining"),
		action("disable", "Drain nodes, across restarts too", "disabled"),
		action("enable", "Undo drain and disable", "enabled"),
	)
}

func (c *client) tasks() *cobra.Command {
	action := func(name, short, done string) *cobra.Command {
		return c.verb(name+" TASK", short, done, func(task string) request { return post("tasks", task, name) })
	}
	return listing[belfry.TaskInfo]{
		path: "tasks", key: "tasks",
		header: "NAME STATE BACKLOG NEXT NODES PROBLEM",
		row: func(t belfry.TaskInfo) []string {
			state := "active"
			if t.Paused {
				state = "paused"
			}
			return []string{t.Name, state, strconv.Itoa(t.Backlog), clock(t.Next), strings.Join(t.Nodes, ","), brief(t.Problem)}
		},
	}.under(c, &cobra.Command{
		Use: "tasks", Short: "List and pause tasks",
		Example: "  belfry tasks\n  belfry tasks pause http",
	},
		action("pause", "Hold back every job of a task, on all nodes", "paused"),
		action("resume", "Undo pause", "resumed"),
	)
}
