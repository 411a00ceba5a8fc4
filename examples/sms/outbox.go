package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/aliyun"
)

// The values of the columns type and state.
const (
	ownTimer, polled = 1, 2

	sent, unsent, sending, unknown, failed, cancelled state = 1, 2, 3, 4, 5, 6
)

type state int

var stateNames = map[state]string{sent: "sent", unsent: "unsent", sending: "sending", unknown: "unknown", failed: "failed", cancelled: "cancelled"}

func (s state) MarshalJSON() ([]byte, error) { return json.Marshal(stateNames[s]) }

type message struct {
	ID    string    `json:"id"`
	Text  string    `json:"text"`
	To    []string  `json:"to"`
	At    time.Time `json:"at"`
	State state     `json:"state"`
	Error string    `json:"error,omitempty"`
	Type  int       `json:"-"`
	Tries int       `json:"-"`
}

var errNotUnsent = errors.New("no unsent message has this id")

// outbox is the table of messages, in the same database as the scheduler's jobs.
type outbox struct {
	db       *sql.DB
	s        *belfry.Scheduler
	provider aliyun.Client
}

// put adds a message, or replaces one that is unsent.
func (o outbox) put(ctx context.Context, m message) error {
	return o.change(ctx, func(tx *sql.Tx) error { return o.setTimer(ctx, tx, m) },
		`INSERT INTO messages (id, text, recipients, type, state, send_time) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
		 ON CONFLICT DO UPDATE SET text = ?2, recipients = ?3, type = ?4, send_time = ?6, tries = 0, error = '' WHERE state = ?5`,
		m.ID, m.Text, strings.Join(m.To, ","), m.Type, unsent, m.At.UnixMicro())
}

// cancel withdraws a message that is unsent.
func (o outbox) cancel(ctx context.Context, id string) error {
	return o.change(ctx, func(tx *sql.Tx) error {
		if _, err := o.s.In(tx).Cancel(ctx, "sms/"+id); !errors.Is(err, belfry.ErrNotFound) {
			return err
		}
		return nil // it was left to the poll
	}, `UPDATE messages SET state = ? WHERE id = ? AND state = ?`, cancelled, id, unsent)
}

// claim marks a message that is due as sending, or returns the zero message. Runs
// of one job never overlap, so one that is marked already was left by a crash.
func (o outbox) claim(ctx context.Context, id string, due time.Time) (message, error) {
	found, err := o.query(ctx,
		`UPDATE messages SET state = iif(state = ?1, ?2, ?3), tries = tries + 1, error = iif(state = ?1, error, ?6)
		 WHERE id = ?4 AND state IN (?1, ?2) AND send_time <= ?5 RETURNING `+columns,
		unsent, sending, unknown, id, due.UnixMicro(), "the outcome of the call was never recorded")
	if err != nil || len(found) == 0 {
		return message{}, err
	}
	return found[0], nil
}

// settle records how a call ended, and sets the timer if there is to be another.
func (o outbox) settle(ctx context.Context, m message) error {
	return o.change(ctx, func(tx *sql.Tx) error { return o.setTimer(ctx, tx, m) },
		`UPDATE messages SET state = ?, send_time = ?, error = ? WHERE id = ?`,
		m.State, m.At.UnixMicro(), m.Error, m.ID)
}

// due returns the next hundred messages that wait for the poll.
func (o outbox) due(ctx context.Context, now time.Time, after string) ([]message, error) {
	return o.query(ctx,
		`SELECT `+columns+` FROM messages WHERE type = ? AND state IN (?, ?) AND send_time <= ? AND id > ? ORDER BY id LIMIT 100`,
		polled, unsent, sending, now.UnixMicro(), after)
}

// list returns the next thousand messages.
func (o outbox) list(ctx context.Context, after string) ([]message, error) {
	return o.query(ctx, `SELECT `+columns+` FROM messages WHERE id > ? ORDER BY id LIMIT 1000`, after)
}

// change writes one row and its timer in one transaction.
func (o outbox) change(ctx context.Context, timer func(*sql.Tx) error, statement string, args ...any) error {
	tx, err := o.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := tx.QueryRowContext(ctx, statement+` RETURNING id`, args...).Scan(new(string)); errors.Is(err, sql.ErrNoRows) {
		return errNotUnsent
	} else if err != nil {
		return err
	}
	if err := timer(tx); err != nil {
		return err
	}
	return tx.Commit()
}

const columns = `id, text, recipients, type, state, send_time, tries, error`

func (o outbox) query(ctx context.Context, statement string, args ...any) ([]message, error) {
	rows, err := o.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []message{}
	for rows.Next() {
		var (
			m  message
			to string
			at int64
		)
		if err := rows.Scan(&m.ID, &m.Text, &to, &m.Type, &m.State, &at, &m.Tries, &m.Error); err != nil {
			return nil, err
		}
		m.To, m.At = strings.Fields(strings.ReplaceAll(to, ",", " ")), time.UnixMicro(at)
		list = append(list, m)
	}
	return list, rows.Err()
}
