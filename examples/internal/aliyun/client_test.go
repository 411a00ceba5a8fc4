package aliyun

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
)

// The request and the signature are the example in Aliyun's description of V3. It is never sent.
func TestPublishedSignature(t *testing.T) {
	r := httptest.NewRequest(http.MethodPost, "https://ecs.cn-shanghai.aliyuncs.com/?RegionId=cn-shanghai&ImageId=win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd", nil)
	r.Header.Set("x-acs-action", "RunInstances")
	r.Header.Set("x-acs-version", "2014-05-26")
	r.Header.Set("x-acs-date", "2023-10-26T10:22:32Z")
	r.Header.Set("x-acs-signature-nonce", "3156853299f313e23d1673dc12e1703d")
	r.Header.Set("x-acs-content-sha256", emptyBodyHash)
	const want = "ACS3-HMAC-SHA256 Credential=YourAccessKeyId," +
		"SignedHeaders=host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version," +
		"Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0"
	if got := authorization(r, "YourAccessKeyId", "YourAccessKeySecret"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := percent(url.Values{"a": {"b c*~+"}}.Encode()); got != "a=b%20c%2A~%2B" {
		t.Errorf("the query is encoded as %s", got)
	}
}

func TestTextArrivesAsWritten(t *testing.T) {
	want, got := Message{ID: "a&b=c", Text: `你好 "1+1" * ~ 100% <b>`, To: []string{"13800000001", "+8613800000002"}}, make(chan Message, 1)
	server := httptest.NewServer(Fake(func(m Message) string { got <- m; return "OK" }))
	defer server.Close()
	if err := FakeClient(server.URL).Send(t.Context(), want.ID, want.To, want.Text); err != nil {
		t.Fatal(err)
	}
	if m := <-got; !reflect.DeepEqual(m, want) {
		t.Errorf("got %+v, want %+v", m, want)
	}
}

func TestErrorsSayWhetherItMayHaveBeenSent(t *testing.T) {
	answer := func(code string) http.Handler { return Fake(func(Message) string { return code }) }
	for name, tc := range map[string]struct {
		handler http.Handler
		secret  string
		want    error // nil: the fate is unknown
	}{
		"no credit":    {handler: answer("isv.AMOUNT_NOT_ENOUGH"), want: ErrRefused},
		"wrong secret": {handler: answer("OK"), secret: "x", want: ErrRefused},
		"throttled":    {handler: answer("isv.BUSINESS_LIMIT_CONTROL"), want: ErrTryLater},
		"system error": {handler: answer("isp.SYSTEM_ERROR"), want: ErrTryLater},
		"unreachable":  {want: ErrTryLater},
		"cut off":      {handler: Fake(func(Message) string { panic(http.ErrAbortHandler) })},
		"bad gateway":  {handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })},
	} {
		server := httptest.NewServer(tc.handler)
		if tc.handler == nil {
			server.Close()
		}
		c := FakeClient(server.URL)
		c.Secret += tc.secret
		err := c.Send(t.Context(), "1", []string{"13800000001"}, "hi")
		server.Close()
		if err == nil || strings.Contains(err.Error(), "13800000001") ||
			errors.Is(err, ErrRefused) != errors.Is(tc.want, ErrRefused) || errors.Is(err, ErrTryLater) != errors.Is(tc.want, ErrTryLater) {
			t.Errorf("%s: got %v, want %v", name, err, tc.want)
		}
	}
}
