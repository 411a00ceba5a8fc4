package testenv

import (
	"bufio"
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
)

// A Proxy stands on loopback between clients and a PostgreSQL or MySQL server,
// and breaks their connections on demand. It is safe for concurrent use.
//
// A message is what a client sends in one go, in wire format: a step of signing
// in, a query, or the preparation or the execution of a prepared statement.
// The SQL text of a prepared statement is only in the message that prepares
// it; BEGIN and COMMIT are always text. TLS and compression are not supported.
type Proxy struct {
	upstream *url.URL
	listener net.Listener
	wg       sync.WaitGroup
	messages atomic.Int64

	mu            sync.Mutex
	changed       *sync.Cond // a stall ended or links were cut
	links         map[*link]bool
	refusing      bool
	stalled       bool
	closed        bool
	before, after func(message []byte) bool
	clue          []byte
	followed      *link

	judging sync.Mutex // one predicate runs at a time
}

// A link is a client's connection with its connection to the server.
type link struct {
	client, server *net.TCPConn
	deaf           atomic.Bool // the server's bytes are dropped
	stranded       bool        // guarded by Proxy.mu
}

// StartProxy starts a proxy to the server of a postgres:// or mysql:// URL.
func StartProxy(serverURL string) (*Proxy, error) {
	u, err := parseURL(serverURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	p := &Proxy{upstream: u, listener: listener, links: map[*link]bool{}}
	p.changed = sync.NewCond(&p.mu)
	p.wg.Go(p.accept)
	return p, nil
}

// URL is the server's URL with the proxy's address in it.
func (p *Proxy) URL() string { return withHost(p.upstream, p.listener.Addr().String()).String() }

// Messages counts the messages that clients have sent, cut ones included.
func (p *Proxy) Messages() int { return int(p.messages.Load()) }

// Cut resets every current connection, at both ends. Stalled bytes are lost.
func (p *Proxy) Cut() {
	p.change(func() {
		for l := range p.links {
			reset(l.client)
			reset(l.server)
		}
		clear(p.links)
	})
}

// Refuse sets whether new connections are reset at once. Current ones go on.
func (p *Proxy) Refuse(on bool) { p.change(func() { p.refusing = on }) }

// Stall sets whether bytes and hang-ups are held back, in both directions and
// on new connections too. They are delivered when the stall ends.
func (p *Proxy) Stall(on bool) { p.change(func() { p.stalled = on }) }

// Strand makes every current connection fall silent for good, with no hang-up,
// as when a firewall forgets them or an address moves to another server. New
// connections work.
func (p *Proxy) Strand() {
	p.change(func() {
		for l := range p.links {
			l.stranded = true
		}
	})
}

// CutBefore resets the connection of each message that match accepts, and the
// server never sees that message. Calls of match never overlap, and it must
// not keep the slice. It replaces the previous match; nil removes it.
func (p *Proxy) CutBefore(match func(message []byte) bool) { p.change(func() { p.before = match }) }

// CutAfter is like [Proxy.CutBefore], but the server acts on the message before
// the client's connection is reset. Only the reply is lost.
func (p *Proxy) CutAfter(match func(message []byte) bool) { p.change(func() { p.after = match }) }

// Follow limits CutBefore and CutAfter to one connection: the last to have sent
// a message with text in it, from that message on.
func (p *Proxy) Follow(text string) { p.change(func() { p.clue, p.followed = []byte(text), nil }) }

// Close resets all connections and waits for the proxy's goroutines.
func (p *Proxy) Close() (err error) {
	p.change(func() {
		if !p.closed {
			p.closed, err = true, p.listener.Close()
		}
	})
	p.Cut()
	p.wg.Wait()
	return err
}

func (p *Proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		if l := p.connect(client.(*net.TCPConn)); l != nil {
			p.wg.Go(func() { p.forwardMessages(l) })
			p.wg.Go(func() { p.forwardReplies(l) })
		}
	}
}

// connect links client to the server, or resets it and returns nil. It dials
// under the lock, so that Refuse followed by Cut misses no connection.
func (p *Proxy) connect(client *net.TCPConn) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.refusing && !p.closed {
		if server, err := net.DialTimeout("tcp", p.upstream.Host, patience); err == nil {
			l := &link{client: client, server: server.(*net.TCPConn)}
			p.links[l] = true
			return l
		}
	}
	reset(client)
	return nil
}

// pass waits out a stall and reports whether l is still connected.
func (p *Proxy) pass(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for (p.stalled || l.stranded) && p.links[l] {
		p.changed.Wait()
	}
	return p.links[l]
}

func (p *Proxy) judge(l *link, message []byte) (cutBefore, cutAfter bool) {
	p.judging.Lock()
	defer p.judging.Unlock()
	p.messages.Add(1)
	p.mu.Lock()
	before, after := p.before, p.after
	if bytes.Contains(message, p.clue) { // any message has the empty clue
		p.followed = l
	} else if p.followed != l {
		before, after = nil, nil
	}
	p.mu.Unlock()
	if before != nil && before(message) {
		return true, false
	}
	return false, after != nil && after(message)
}

// forwardMessages ends by half-closing the server's connection. The server then
// finishes what it was sent and hangs up, which ends forwardReplies.
func (p *Proxy) forwardMessages(l *link) {
	defer func() { _ = l.server.CloseWrite() }()
	split, r := newSplitter(p.upstream.Scheme), bufio.NewReader(l.client)
	var message bytes.Buffer
	for !l.deaf.Load() {
		message.Reset()
		if err := split(&message, r); !p.pass(l) || err != nil {
			return
		}
		cutBefore, cutAfter := p.judge(l, message.Bytes())
		l.deaf.Store(cutBefore || cutAfter)
		if cutBefore {
			return
		}
		if _, err := message.WriteTo(l.server); err != nil {
			return
		}
	}
}

func (p *Proxy) forwardReplies(l *link) {
	defer p.change(func() {
		delete(p.links, l)
		l.server.Close()
		if l.deaf.Load() {
			reset(l.client)
		} else {
			l.client.Close()
		}
	})
	buf := make([]byte, 32<<10)
	for {
		n, err := l.server.Read(buf)
		if !p.pass(l) || err != nil {
			return
		}
		if l.deaf.Load() {
			continue
		}
		if _, err := l.client.Write(buf[:n]); err != nil {
			return
		}
	}
}

// reset closes c so that its peer gets an error and not an end of file.
func reset(c *net.TCPConn) {
	_ = c.SetLinger(0)
	c.Close()
}
