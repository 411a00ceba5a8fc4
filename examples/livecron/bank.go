package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/belfry/belfry"
)

const schema = `
	CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, balance INTEGER NOT NULL CHECK (balance >= 0));
	INSERT OR IGNORE INTO accounts VALUES ('savings', 1000000), ('spending', 0)`

type transfer struct {
	Amount int  `json:"amount"`
	Panic  bool `json:"panic,omitempty"`
}

// move credits one account and then debits the other. Belfry commits both with
// the run's completion, or neither if it fails or panics.
func move(ctx context.Context, tx *sql.Tx, r *belfry.Run[transfer]) error {
	const add = `UPDATE accounts SET balance = balance + ? WHERE name = ? RETURNING balance`
	var spending, savings int
	if err := tx.QueryRowContext(ctx, add, r.Args.Amount, "spending").Scan(&spending); err != nil {
		return err
	}
	if r.Args.Panic {
		panic("a bug between the two writes")
	}
	if err := tx.QueryRowContext(ctx, add, -r.Args.Amount, "savings").Scan(&savings); err != nil {
		return err
	}
	r.Log.Info("moved", "amount", r.Args.Amount, "total", spending+savings)
	return nil
}

// report takes long enough to be interrupted.
func report(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Minute):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
