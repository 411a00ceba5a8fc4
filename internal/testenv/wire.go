package testenv

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
)

// A splitter appends a client's next message to buf. It serves one connection.
type splitter func(buf *bytes.Buffer, r io.Reader) error

func newSplitter(scheme string) splitter {
	if scheme == "mysql" {
		return splitMySQL
	}
	return new(postgresSplitter).split
}

// take appends n bytes of r to buf and returns them.
func take(buf *bytes.Buffer, r io.Reader, n int) ([]byte, error) {
	from := buf.Len()
	_, err := io.CopyN(buf, r, int64(n))
	return buf.Bytes()[from:], err
}

// splitMySQL reads one command: a packet, and the next while they are full.
func splitMySQL(buf *bytes.Buffer, r io.Reader) error {
	const full = 1<<24 - 1
	for {
		head, err := take(buf, r, 4)
		if err != nil {
			return err
		}
		size := int(binary.LittleEndian.Uint32(head) & full)
		if _, err := take(buf, r, size); err != nil || size < full {
			return err
		}
	}
}

type postgresSplitter struct{ started bool }

// split reads protocol messages up to one after which the client may wait, so
// that a statement is not parted from the Sync that commits it.
func (s *postgresSplitter) split(buf *bytes.Buffer, r io.Reader) error {
	if !s.started {
		// Messages have no type byte up to the one that names protocol 3.
		body, err := takePostgresBody(buf, r)
		s.started = bytes.HasPrefix(body, []byte{0, 3})
		return err
	}
	const parseBindDescribeExecuteClose = "PBDEC"
	for {
		kind, err := take(buf, r, 1)
		if err != nil {
			return err
		}
		more := strings.Contains(parseBindDescribeExecuteClose, string(kind))
		if _, err := takePostgresBody(buf, r); err != nil || !more {
			return err
		}
	}
}

func takePostgresBody(buf *bytes.Buffer, r io.Reader) ([]byte, error) {
	size, err := take(buf, r, 4)
	if err != nil {
		return nil, err
	}
	return take(buf, r, int(binary.BigEndian.Uint32(size))-4)
}
