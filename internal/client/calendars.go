package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/calendar"
)

func (c *client) calendars() *cobra.Command {
	return listing[calendar.Calendar]{
		path: "calendars", key: "calendars",
		header: "NAME WEEKDAYS OFF WORK YEARS",
		row: func(cal calendar.Calendar) []string {
			return []string{cal.Name, weekdays(cal), strconv.Itoa(len(cal.Off)), strconv.Itoa(len(cal.Work)), years(cal)}
		},
	}.under(c, &cobra.Command{
		Use: "calendars", Short: "List, load and delete calendars of working days",
		Example: "  belfry calendars put cn --holiday-cn 2026.json 2027.json\n  belfry calendars put office office.yaml\n  belfry calendars get cn",
	},
		c.getCalendar(), c.putCalendar(),
		c.verb("delete NAME", "Delete a calendar that no job follows", "deleted", func(name string) request { return remove("calendars", name) }),
	)
}

func weekdays(cal calendar.Calendar) string {
	return cmp.Or(strings.Join(cal.Weekdays, ","), "mon,tue,wed,thu,fri")
}

// years lists those that cal knows, whether it names them or they follow from its dates.
func years(cal calendar.Calendar) string {
	days, err := cal.Compile()
	if err != nil {
		return "?"
	}
	return cmp.Or(strings.Trim(fmt.Sprint(days.Years()), "[]"), "all")
}

func (c *client) getCalendar() *cobra.Command {
	return &cobra.Command{
		Use: "get NAME", Aliases: []string{"show"}, Short: "Show a calendar's days",
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.show(cmd, get("calendars", args[0]), func(w io.Writer, cal calendar.Calendar) {
				var t table
				t.add("name", cal.Name)
				t.add("weekdays", weekdays(cal))
				t.add("years", years(cal))
				for _, day := range cal.Off {
					t.add("off", day.Date, day.Name)
				}
				for _, day := range cal.Work {
					t.add("work", day.Date, day.Name)
				}
				t.flush(w)
			})
		},
	}
}

func (c *client) putCalendar() *cobra.Command {
	var holidayCN bool
	cmd := &cobra.Command{
		Use: "put NAME FILE...", Short: "Create or replace a calendar, from YAML, JSON or holiday-cn's files", Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			name, paths := args[0], args[1:]
			r := request{method: http.MethodPut, path: []string{"calendars", name}}
			switch {
			case holidayCN:
				r.path = append(r.path, "holiday-cn")
				for _, path := range paths {
					data, err := readFile(cmd, path)
					if err != nil {
						return inFile(path, err)
					}
					r.body = append(r.body, data...)
				}
			case len(paths) > 1:
				return errors.New("give one file, or --holiday-cn and a file for each year")
			default:
				if r.body, err = readCalendar(cmd, paths[0]); err != nil {
					return inFile(paths[0], err)
				}
			}
			return c.show(cmd, r, func(w io.Writer, cal calendar.Calendar) {
				fmt.Fprintf(w, "%s: put, with %d entries under off and %d under work\n", plain(name), len(cal.Off), len(cal.Work))
			})
		},
	}
	cmd.Flags().BoolVar(&holidayCN, "holiday-cn", false, "the files are holiday-cn's, one for each year")
	withoutVariables(cmd.Flags())
	return cmd
}

func readCalendar(cmd *cobra.Command, path string) ([]byte, error) {
	docs, err := readDocuments(cmd, path)
	if err != nil {
		return nil, err
	}
	if len(docs) > 1 {
		return nil, errors.New("has several documents; keep one calendar")
	}
	var cal calendar.Calendar
	if err := docs[0].Decode(&cal); err != nil {
		return nil, err
	}
	return encode(cal)
}
