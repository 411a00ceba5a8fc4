package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const zoneCure = "write an IANA name such as Asia/Shanghai, UTC, or an offset such as GMT+08:00"

// LoadZone returns the zone with an IANA name, or a fixed offset written as
// GMT+08:00, GMT+8, UTC-0330 or +08:00. East is positive, as in Java and unlike
// in POSIX. The zone's own name loads it again. LoadZone refuses "" and "Local",
// whose meaning differs from one machine to the next.
func LoadZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	switch upper {
	case "":
		return nil, errors.New("the zone is empty; " + zoneCure)
	case "LOCAL", "LOCALTIME":
		return nil, fmt.Errorf("zone %q differs from one machine to the next; %s", name, zoneCure)
	case "UTC":
		return time.UTC, nil
	}
	offset, ok := strings.CutPrefix(upper, "GMT")
	if !ok {
		offset = strings.TrimPrefix(upper, "UTC")
	}
	if strings.HasPrefix(offset, "+") || strings.HasPrefix(offset, "-") {
		return fixedZone(name, offset[:1], offset[1:])
	}
	loc, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown zone %q; %s", name, zoneCure)
	}
	return loc, nil
}

func fixedZone(name, sign, digits string) (*time.Location, error) {
	hours, minutes, ok := strings.Cut(digits, ":")
	switch {
	case !ok && len(digits) > 2:
		hours, minutes = digits[:len(digits)-2], digits[len(digits)-2:]
	case !ok:
		minutes = "00"
	}
	h, hoursOK := number(hours)
	m, minutesOK := number(minutes)
	if !hoursOK || !minutesOK || len(minutes) != 2 || m > 59 || h*60+m > 18*60 {
		return nil, fmt.Errorf("zone %q: write an offset from GMT-18:00 to GMT+18:00, such as GMT+05:30", name)
	}
	offset := joinClock(h, m, 0)
	if sign == "-" {
		offset = -offset
	}
	return time.FixedZone(fmt.Sprintf("GMT%s%02d:%02d", sign, h, m), offset), nil
}
