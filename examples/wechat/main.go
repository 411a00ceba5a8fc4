// Wechat keeps WeChat's access token and JSAPI ticket in Redis. Of any number of
// equal nodes, one fetches them.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demo"
	"github.com/belfry/belfry/examples/internal/wechat"
	"github.com/belfry/belfry/web"
)

var (
	db       = flag.String("db", "wechat.db", "the nodes' shared database: a SQLite file, or a mysql:// or postgres:// URL")
	node     = flag.String("node", "", "this node's name (default the host's)")
	listen   = flag.String("listen", "127.0.0.1:8083", "the address of the API and console")
	cache    = flag.String("redis", "", "Redis's host:port (default a stand-in)")
	api      = flag.String("api", "", "WeChat's base URL (default the real one if WECHAT_APPID is set, or else a fake)")
	schedule = flag.String("schedule", "@trigger half-life", `when to refresh, such as "0 0/30 * * * ?"; "-" leaves the job out`)
)

func main() { demo.Main(run) }

func run(ctx context.Context) error {
	store, err := demo.Open(ctx, *db)
	if err != nil {
		return err
	}
	defer store.Close()
	s, err := belfry.New(belfry.Config{Store: store, Node: *node})
	if err != nil {
		return err
	}

	if *cache == "" {
		if os.Getenv("WECHAT_APPID") != "" {
			return errors.New("a real account needs -redis: each fetch dooms the token that its users hold")
		}
		mini, err := miniredis.Run()
		if err != nil {
			return err
		}
		defer mini.Close()
		*cache = mini.Addr()
		fmt.Println("No -redis: using an in-process stand-in. Give other nodes -redis", *cache)
	}
	f := refresher{client(), redis.NewClient(&redis.Options{Addr: *cache})}
	defer f.redis.Close()
	if err := f.declare(s, belfry.Schedule(*schedule)); err != nil {
		return err
	}

	// On demand is POST /api/v1/jobs/wechat/run, on any node.
	h, err := web.Handler(s, web.Options{Token: demo.Token()})
	if err != nil {
		return err
	}
	return demo.Serve(ctx, s, *listen, h)
}

// client returns one for the account in the environment or, without that, for a fake.
func client() wechat.Client {
	if id := os.Getenv("WECHAT_APPID"); id != "" {
		return wechat.Client{BaseURL: cmp.Or(*api, wechat.URL), AppID: id, Secret: os.Getenv("WECHAT_SECRET")}
	}
	if *api == "" {
		*api = httptest.NewServer(&wechat.Fake{ExpiresIn: 20}).URL
		fmt.Println("No WECHAT_APPID: using a fake WeChat, whose tokens last 20 s. Give other nodes -api", *api)
	}
	return wechat.Client{BaseURL: *api, AppID: wechat.FakeAppID, Secret: wechat.FakeSecret}
}
