package cron

import "math/bits"

// A set holds numbers from 0 to 63.
type set uint64

const (
	allSixty    set = 1<<60 - 1
	allHours    set = 1<<24 - 1
	allDates    set = 1<<32 - 2
	allMonths   set = 1<<13 - 2
	allWeekdays set = 1<<7 - 1

	none = 64 // what a search of a set finds when it fails
)

// between returns the numbers from lo to hi inclusive.
func between(lo, hi int) set { return 2<<uint(hi) - 1<<uint(lo) }

func (s set) has(n int) bool { return s>>uint(n)&1 != 0 }
func (s set) len() int       { return bits.OnesCount64(uint64(s)) }
func (s set) first() int     { return bits.TrailingZeros64(uint64(s)) }
func (s set) last() int      { return bits.Len64(uint64(s)) - 1 }

// from returns the least member that is n or more, or none.
func (s set) from(n int) int { return (s >> uint(n) << uint(n)).first() }

// below counts the members less than n.
func (s set) below(n int) int { return (s & (1<<uint(n) - 1)).len() }

// at returns the member that has i others below it.
func (s set) at(i int) int {
	for range i {
		s &= s - 1
	}
	return s.first()
}

// all yields the members in order.
func (s set) all(yield func(int) bool) {
	for s != 0 && yield(s.first()) {
		s &= s - 1
	}
}

// The years that a year field can name, as in Quartz.
const (
	minYear = 1970
	maxYear = 2199
)

// A yearSet holds years from minYear to maxYear.
type yearSet [(maxYear-minYear)/64 + 1]set

func (ys *yearSet) add(year int) { ys[(year-minYear)/64] |= 1 << ((year - minYear) % 64) }

// has reports whether year is a member. A nil set has every year.
func (ys *yearSet) has(year int) bool {
	return ys == nil || minYear <= year && year <= maxYear && ys[(year-minYear)/64].has((year-minYear)%64)
}

// all yields the members in order.
func (ys *yearSet) all(yield func(int) bool) {
	for year := minYear; year <= maxYear; year++ {
		if ys.has(year) && !yield(year) {
			return
		}
	}
}
