package aliyun

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

const fakeKeyID, fakeSecret = "demo-key", "demo-secret"

var phoneNumbers = regexp.MustCompile(`^\+?\d{8,15}(,\+?\d{8,15})*$`)

// Message is what a Fake was asked to send.
type Message struct {
	ID, Text string
	To       []string
}

// Fake is an HTTP handler that checks a request as Aliyun documents, signature
// included, and then calls the function. That returns the reply's code: "OK", or
// an error's, which also goes with HTTP 200.
type Fake func(Message) (code string)

// FakeClient returns a client with the account that a Fake knows.
func FakeClient(baseURL string) Client {
	return Client{BaseURL: baseURL, KeyID: fakeKeyID, Secret: fakeSecret, SignName: "Belfry", Template: "SMS_1"}
}

func (f Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	m := Message{ID: q.Get("OutId"), To: strings.Split(q.Get("PhoneNumbers"), ",")}
	var param map[string]string
	out, status := reply{RequestID: rand.Text()}, http.StatusOK
	switch {
	case r.Method != http.MethodPost || r.Header.Get("x-acs-action") != action || r.Header.Get("x-acs-version") != version:
		out.Code, status = "InvalidAction.NotFound", http.StatusNotFound
	case r.Header.Get("Authorization") != authorization(r, fakeKeyID, fakeSecret):
		out.Code, status = "SignatureDoesNotMatch", http.StatusBadRequest
	case q.Get("SignName") == "":
		out.Code = "isv.SMS_SIGNATURE_ILLEGAL"
	case q.Get("TemplateCode") == "":
		out.Code = "isv.SMS_TEMPLATE_ILLEGAL"
	case json.Unmarshal([]byte(cmp.Or(q.Get("TemplateParam"), "{}")), &param) != nil:
		out.Code = "isv.INVALID_JSON_PARAM"
	case param["text"] == "":
		out.Code = "isv.TEMPLATE_MISSING_PARAMETERS"
	case len(m.To) > MaxRecipients:
		out.Code = "isv.MOBILE_COUNT_OVER_LIMIT"
	case !phoneNumbers.MatchString(q.Get("PhoneNumbers")):
		out.Code = "isv.MOBILE_NUMBER_ILLEGAL"
	default:
		m.Text = param["text"]
		out.Code = f(m)
	}
	if out.Message = "refused by the fake"; out.Code == "OK" {
		out.Message, out.BizID = "OK", rand.Text()
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(out)
}
