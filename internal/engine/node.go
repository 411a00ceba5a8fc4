package engine

import (
	"cmp"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Node is what a node tells the others about itself.
type Node struct {
	ID        int64             `json:"id"`              // random, and new with each lease
	First     int64             `json:"first,omitempty"` // its first ID, if it has had to join anew
	Name      string            `json:"name"`
	App       string            `json:"app"`
	Version   string            `json:"version"`
	Addresses []string          `json:"addresses"`
	Labels    map[string]string `json:"labels,omitempty"`
	Tasks     []string          `json:"tasks"`             // sorted
	Sources   map[string]string `json:"sources,omitempty"` // the digest of each that it holds
	Workers   int               `json:"workers"`
	Started   int64             `json:"started"`
	Process   process           `json:"process"`
	Stopping  bool              `json:"stopping,omitempty"`
	Died      int64             `json:"died,omitempty"`
	Peak      int64             `json:"peak,omitempty"` // if it died: the latest time that its lease told of
}

// life names one call of Run, however many leases it takes.
func (n *Node) life() int64 { return cmp.Or(n.First, n.ID) }

// nodeName is a node's id as it stands in the names of documents.
func nodeName(id int64) string { return strconv.FormatInt(id, 36) }

// nodeID undoes nodeName. No node has the id of a name that it cannot read.
func nodeID(name string) int64 {
	id, _ := strconv.ParseInt(name, 36, 64)
	return id
}

// process identifies an operating system process.
type process struct {
	Host    string `json:"host"`
	Space   string `json:"space"` // where PID means something
	PID     int    `json:"pid"`
	Started int64  `json:"started"`
}

var processStarted = time.Now().UnixNano()

func (e *Engine) describe() Node {
	n := Node{Name: e.cfg.Node, App: e.cfg.App, Labels: e.cfg.Labels, Workers: e.cfg.Workers, Started: e.Now()}
	n.Process = process{PID: os.Getpid(), Started: processStarted}
	// Each of these is best effort: a node works without them.
	n.Process.Host, _ = os.Hostname()
	n.Process.Space, _ = os.Readlink("/proc/self/ns/pid")
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	n.Process.Space += strings.TrimSpace(string(boot))
	if info, ok := debug.ReadBuildInfo(); ok {
		n.Version = info.Main.Version
	}
	n.Addresses = addresses()
	return n
}

func addresses() (list []string) {
	addrs, _ := net.InterfaceAddrs()
	for _, addr := range addrs {
		if ip, ok := addr.(*net.IPNet); ok && !ip.IP.IsLinkLocalUnicast() {
			list = append(list, ip.IP.String())
		}
	}
	slices.Sort(list)
	return list
}

// succeeds reports whether n has been started in the place of old, which is
// surely dead. Silence is how long old has not been heard of.
func (n *Node) succeeds(old *Node, silence time.Duration) bool {
	mine, theirs := n.Process, old.Process
	switch {
	case mine.Host != theirs.Host || mine == theirs || !slices.Equal(n.Addresses, old.Addresses):
		return false
	case mine.Space != theirs.Space:
		return n.Name == old.Name && silence > deadAfter
	}
	return mine.PID == theirs.PID || !alive(theirs.PID)
}
