package client

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/access"
)

func (c *client) tokens() *cobra.Command {
	return listing[access.Token]{
		path: "tokens", key: "tokens",
		header: "NAME ROLE CREATED",
		row:    func(t access.Token) []string { return []string{t.Name, t.Role.String(), clock(t.Created)} },
	}.under(c, &cobra.Command{
		Use: "tokens", Short: "List, create and revoke named tokens",
		Example: "  belfry tokens create deploy --role operator\n  belfry tokens revoke deploy",
	},
		c.createToken(),
		c.verb("revoke NAME", "Revoke a token, and end its sessions", "revoked", func(name string) request { return remove("tokens", name) }),
	)
}

func (c *client) createToken() *cobra.Command {
	var role string
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a token, and print its secret this once",
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r := post("tokens")
			if r.body, err = json.Marshal(map[string]string{"name": args[0], "role": role}); err != nil {
				return err
			}
			return c.show(cmd, r, func(w io.Writer, answer struct{ Token string }) {
				fmt.Fprintln(w, plain(answer.Token))
				cmd.PrintErrf("This token has the role %s. Keep it now: it cannot be shown again.\n", role)
			})
		},
	}
	cmd.Flags().StringVar(&role, "role", access.Viewer.String(), "viewer, operator or admin")
	withoutVariables(cmd.Flags())
	return cmd
}
