package tasks

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
)

const maxReplyHeader = 64 << 10

// metadataServices are those that clouds keep outside the link-local ranges: AWS's and Alibaba's.
var metadataServices = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("100.100.100.200")}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Control: checkDial}).DialContext,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		MaxResponseHeaderBytes: maxReplyHeader,
		// On a reused connection that breaks, net/http silently sends a request that
		// has an Idempotency-Key again, and at_most_once would be at most twice.
		DisableKeepAlives: true,
	}
}

// checkDial sees each address after its name has been resolved, and before it is connected to.
func checkDial(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return checkAddress(to.Addr())
}

func checkAddress(addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() || slices.Contains(metadataServices, addr) {
		return fmt.Errorf("%s is refused: link-local and metadata addresses give away the machine's credentials", addr)
	}
	return nil
}
