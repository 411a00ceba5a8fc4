package web

import (
	"net/http"

	"github.com/belfry/belfry"
)

type nodeList struct {
	Nodes []belfry.NodeInfo `json:"nodes"`
}

func (h *server) listNodes(c *call) (nodeList, error) {
	nodes, err := h.s.Nodes(c.ctx)
	return nodeList{nodes}, err
}

type taskList struct {
	Tasks []belfry.TaskInfo `json:"tasks"`
}

func (h *server) listTasks(c *call) (taskList, error) {
	tasks, err := h.s.Tasks(c.ctx)
	return taskList{tasks}, err
}

type health struct {
	Status string `json:"status"`
}

func healthy(*call) (health, error) { return health{"ok"}, nil }

// ready keeps the reason to itself, as anyone may ask.
func (h *server) ready(c *call) (health, error) {
	if h.s.Ready() != nil {
		return health{}, refuse(http.StatusServiceUnavailable, "this node is not running, or cannot use its store; its log says why")
	}
	return healthy(c)
}
