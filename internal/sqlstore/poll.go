package sqlstore

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/store"
)

// hops finds the lanes with one probe of the index for each. It starts from the
// far end, as rows that have just run may linger at the near end of a lane.
const hops = `WITH RECURSIVE hops(lane) AS (
	SELECT MAX(lane) FROM belfry_jobs
	UNION ALL SELECT (SELECT MAX(lane) FROM belfry_jobs WHERE lane < hops.lane) FROM hops WHERE lane IS NOT NULL
), lanes(lane) AS (SELECT lane FROM hops WHERE lane IS NOT NULL)`

// What a poll returns besides lanes. No lane has such a name.
const (
	stampRow   = "stamp"
	nowRow     = "now"
	strangeRow = "strange"
)

// Poll implements store.Store.
func (s *session) Poll(ctx context.Context, ignore ...string) (store.Poll, error) {
	if s.d.Hops {
		p, _, err := s.poll(ctx, hops, "", nil, nil, ignore)
		return p, err
	}
	// The lanes that were there last time are named, and one range scan shows
	// that nothing lies between them. Only when something does are they found anew.
	var known []string
	if last := s.lanes.Load(); last != nil {
		known = *last
	}
	for try := 0; ; try++ {
		with, gaps, withArgs, gapArgs := s.around(known)
		p, strange, err := s.poll(ctx, with, gaps, withArgs, gapArgs, ignore)
		if err != nil || !strange || try > 0 {
			return p, err
		}
		// Lanes that are empty just now stay, unless there are many.
		if known = slices.Clone(known); len(known) > 2*len(p.Lanes)+100 {
			known = nil
		}
		for lane, found := "", true; found && err == nil; {
			found = false
			err = s.query(ctx, func(sc Scanner) error {
				err := sc.Scan(&lane)
				known, found = append(known, lane), true
				return err
			}, "SELECT lane FROM belfry_jobs"+s.d.ByLane+" WHERE lane > ? ORDER BY lane LIMIT 1", lane)
		}
		if err != nil {
			return p, err
		}
		slices.Sort(known)
		known = slices.Compact(known)
		s.lanes.Store(new(known))
	}
}

// around returns a table of those known lanes that have rows, and a condition for all other lanes.
func (s *session) around(known []string) (with, gaps string, withArgs, gapArgs []any) {
	withArgs, gapArgs = []any{""}, []any{""}
	for _, lane := range known {
		withArgs, gapArgs = append(withArgs, lane), append(gapArgs, lane, lane)
	}
	const name = "SELECT CAST(? AS BINARY)"
	with = "WITH known(lane) AS (" + name + strings.Repeat(" UNION ALL "+name, len(known)) + "), lanes(lane) AS (SELECT lane FROM known" +
		" WHERE (SELECT wake FROM belfry_jobs" + s.d.ByLane + " WHERE lane = known.lane LIMIT 1) IS NOT NULL)"
	return with, strings.Repeat("lane > ? AND lane < ? OR ", len(known)) + "lane > ?", withArgs, gapArgs
}

// poll reads the lanes that with defines, and reports whether any row lies in the gaps.
func (s *session) poll(ctx context.Context, with, gaps string, args, gapArgs []any, ignore []string) (p store.Poll, strange bool, err error) {
	head := "(SELECT wake FROM belfry_jobs" + s.d.ByLane + " WHERE lane = lanes.lane AND owner = 0 ORDER BY wake LIMIT 1)"
	if len(ignore) > 0 {
		match, list := s.d.in("lane", ignore[:min(len(ignore), maxArray)])
		head, args = "CASE WHEN NOT ("+match+") THEN "+head+" END", append(args, list...)
	}
	query := with + " SELECT lane, COALESCE(" + head + ", " + strconv.FormatInt(store.Never, 10) + ") FROM lanes" +
		" UNION ALL SELECT '" + stampRow + "', (" + stampQuery + ")"
	if s.d.Now != "" {
		query += " UNION ALL SELECT '" + nowRow + "', " + s.d.Now
	}
	if gaps != "" {
		query += " UNION ALL (SELECT '" + strangeRow + "', 0 FROM belfry_jobs" + s.d.ByLane + " WHERE " + gaps + " LIMIT 1)"
	}
	p.Lanes = map[string]int64{}
	err = s.query(ctx, func(sc Scanner) error {
		var (
			name  string
			value int64
		)
		err := sc.Scan(&name, &value)
		switch name {
		case stampRow:
			p.Stamp = value
		case nowRow:
			p.Now = value
		case strangeRow:
			strange = true
		default:
			p.Lanes[name] = value
		}
		return err
	}, query, append(args, gapArgs...)...)
	return p, strange, err
}
