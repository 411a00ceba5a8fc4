package store

import "math/rand/v2"

// Doc is a small named value: a node, a calendar, a token.
type Doc struct {
	Kind, Name, Value string
	Version           int64
}

// Watched is the kind of document that Reader.Stamp covers.
const Watched = "cluster"

// Versions that Tx.Save can expect, besides a stored one.
const (
	Absent     int64 = 0
	AnyVersion int64 = -1
)

// NewDoc returns a document with a new version. Versions are random, and small
// enough for their sum to serve as a stamp.
func NewDoc(kind, name, value string) Doc {
	return Doc{Kind: kind, Name: name, Value: value, Version: 1 + rand.Int64N(1<<40)}
}
