package storetest

import (
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/belfry/belfry"
)

// GORM runs CommitAndRollBack on GORM's transactions, and wants In to refuse a *gorm.DB outside one.
func GORM(t *testing.T, store *belfry.Store, dialector gorm.Dialector, prepare bool) {
	db, err := gorm.Open(dialector, &gorm.Config{PrepareStmt: prepare, Logger: logger.Discard})
	Must(t, err)
	Refused(t, NewNode(t, store).In(db).Put(t.Context(), Echo.Job("outside", belfry.Now, "")), "needs a transaction")
	CommitAndRollBack(t, store, func(fn func(any, func(string) error) error) error {
		return db.Transaction(func(tx *gorm.DB) error {
			return fn(tx, func(statement string) error { return tx.Exec(statement).Error })
		})
	})
}
