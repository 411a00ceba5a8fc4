package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const pageSize = 1000

// A listing is a command that prints one of the API's lists.
type listing[T any] struct {
	path, key string            // of the route, and of the list in its answer
	filters   map[string]string // flags, named as the query parameters, and their help
	paged     bool
	limit     int // the default; zero means all
	header    string
	row       func(T) []string
}

// under makes parent list, and gives it a "list" command that does the same.
func (l listing[T]) under(c *client, parent *cobra.Command, others ...*cobra.Command) *cobra.Command {
	parent.AddCommand(l.command(c, &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List " + l.key}))
	parent.AddCommand(others...)
	return l.command(c, parent)
}

func (l listing[T]) command(c *client, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	for name, usage := range l.filters {
		flags.String(name, "", usage)
	}
	if l.paged {
		flags.IntVarP(&l.limit, "limit", "n", l.limit, "list at most this many; 0 means all")
	}
	if _, ok := l.filters["job"]; ok {
		_ = cmd.RegisterFlagCompletionFunc("job", c.completeJob) // the flag exists
	}
	withoutVariables(flags)
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if l.limit < 0 {
			return fmt.Errorf("--limit is %d; give a count, or 0 for all", l.limit)
		}
		r := get(l.path)
		r.query = url.Values{}
		for name := range l.filters {
			if flag := flags.Lookup(name); flag.Changed {
				r.query.Set(name, flag.Value.String())
			}
		}
		return l.print(c, cmd, r)
	}
	return cmd
}

// print writes each page as it comes, so that a million rows need no more memory than a thousand.
func (l listing[T]) print(c *client, cmd *cobra.Command, r request) error {
	var t table
	t.add(strings.Fields(l.header)...)
	w := cmd.OutOrStdout()
	for listed, opening := 0, `{"`+l.key+`":[`; ; opening = "" {
		if size := pageSize; l.paged {
			if l.limit > 0 {
				size = min(size, l.limit-listed)
			}
			r.query.Set("limit", strconv.Itoa(size))
		}
		items, cursor, err := c.page(cmd.Context(), r, l.key)
		if err != nil {
			return err
		}
		if c.json {
			writeItems(w, opening, listed, items)
		} else if err := l.writeRows(w, &t, items); err != nil {
			return err
		}
		if listed += len(items); cursor != "" && (l.limit == 0 || listed < l.limit) {
			r.query.Set("cursor", cursor)
			continue
		}
		if c.json {
			fmt.Fprint(w, "\n]}\n")
		}
		if cursor != "" {
			cmd.PrintErrf("These are the first %d; --limit 0 lists all.\n", listed)
		}
		return nil
	}
}

func writeItems(w io.Writer, opening string, before int, items []json.RawMessage) {
	text := []byte(opening)
	for i, item := range items {
		if before+i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, '\n'), item...)
	}
	fmt.Fprintf(w, "%s", plainJSON(text))
}

func (l listing[T]) writeRows(w io.Writer, t *table, items []json.RawMessage) error {
	for _, raw := range items {
		var item T
		if err := json.Unmarshal(raw, &item); err != nil {
			return unreadable(err)
		}
		t.add(l.row(item)...)
	}
	t.flush(w)
	return nil
}

func (c *client) page(ctx context.Context, r request, key string) (items []json.RawMessage, cursor string, _ error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, "", err
	}
	var fields map[string]json.RawMessage
	if err = json.Unmarshal(body, &fields); err == nil {
		err = json.Unmarshal(fields[key], &items)
	}
	if raw, ok := fields["cursor"]; ok && err == nil {
		err = json.Unmarshal(raw, &cursor)
	}
	if err != nil {
		return nil, "", unreadable(err)
	}
	return items, cursor, nil
}

// withoutVariables keeps BELFRY_… variables from setting the flags. They say what
// one command is about, and a server's BELFRY_ZONE or a task's BELFRY_JOB is not that.
func withoutVariables(flags *pflag.FlagSet) {
	flags.VisitAll(func(f *pflag.Flag) {
		_ = flags.SetAnnotation(f.Name, "belfry/no-env", []string{"true"}) // the flag exists
	})
}

// verb returns a command that makes one request about the thing that it is given.
func (c *client) verb(use, short, done string, about func(name string) request) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.show(cmd, about(args[0]), func(w io.Writer, _ struct{}) { fmt.Fprintf(w, "%s: %s\n", plain(args[0]), done) })
		},
	}
}

// completeJob offers the ids that start with what has been typed.
func (c *client) completeJob(cmd *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	r := get("jobs")
	r.query = url.Values{"search": {typed}, "limit": {strconv.Itoa(pageSize)}}
	items, _, _ := c.page(ctx, r, "jobs") // a shell has no place for an error
	for _, item := range items {
		var job struct{ ID string }
		if json.Unmarshal(item, &job) == nil && strings.HasPrefix(job.ID, typed) && plain(job.ID) == job.ID {
			ids = append(ids, job.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
