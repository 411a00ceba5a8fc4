package alert

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestConfigFromJSON(t *testing.T) {
	var got Config
	must(t, json.Unmarshal([]byte(`{"late":"90s","repeat":"1d","language":"zh-CN","base_url":null,"channels":[
		{"type":"email","url":"smtps://mail.example","from":"b@example.com","to":"a@example.com","username":"b","password":"${BELFRY_SECRET_UNSET}"}]}`), &got))
	want := Config{Late: 90 * time.Second, Repeat: 24 * time.Hour, Language: "zh-CN", Channels: []Channel{
		{Type: "email", URL: "smtps://mail.example", From: "b@example.com", To: []string{"a@example.com"}, Username: "b", Password: "${BELFRY_SECRET_UNSET}"},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	must(t, got.Check())
	if _, err := got.open(false); err == nil || !strings.Contains(err.Error(), "BELFRY_SECRET_UNSET is not set") {
		t.Errorf("got %v", err)
	}
}

func TestBadConfigs(t *testing.T) {
	const hook = `"url":"https://hooks.example/s3cret"`
	channel := func(fields string) string { return `{"channels":[{` + fields + `}]}` }
	for text, want := range map[string]string{
		`[]`:                            "must be an object",
		`{"chanels":[]}`:                `did you mean "channels"`,
		`{"channels":{}}`:               "channels: must be a list",
		`{"late":60}`:                   "late: ",
		`{"base_url":"belfry.example"}`: "base_url: ",

		channel(`"type":"slack","uri":"s3cret"`):                                           `did you mean "url"`,
		channel(`"type":"teams",` + hook):                                                  "not one of",
		channel(`"type":"slack"`):                                                          `channel "slack": url: `,
		channel(`"type":"slack","url":"https://s3cret\u007f"`):                             "url: ",
		channel(`"type":"slack","url":"$BELFRY_SECRET_HOOK"`):                              "${BELFRY_SECRET_NAME}",
		channel(`"type":"feishu","secret":"${HOOK}",` + hook):                              "${BELFRY_SECRET_NAME}",
		channel(`"type":"slack","language":"fr",` + hook):                                  "not en or zh",
		channel(`"type":"wecom","secret":"s3cret",` + hook):                                "has no signatures",
		channel(`"type":"webhook","secret":"s3cret",` + hook):                              "secret: ",
		channel(`"type":"slack","to":"a@example.com",` + hook):                             "for email only",
		channel(`"type":"slack",` + hook + `},{"type":"slack",` + hook):                    "give each a name",
		channel(`"type":"email","password":123456`):                                        "password: must be text",
		channel(`"type":"email","url":"smtp://m","from":"a@b.c"`):                          "to: ",
		channel(`"type":"email","url":"smtp://m","from":"a@b.c","to":"a@b.c\nBcc: d@e.f"`): "to: ",
		channel(`"type":"email","url":"smtp://u:s3cret@m","from":"a@b.c","to":"a@b.c"`):    "in their own fields",
	} {
		var cfg Config
		err := json.Unmarshal([]byte(text), &cfg)
		if err == nil {
			err = cfg.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestLanguagesAreComplete(t *testing.T) {
	for _, l := range []*language{&english, &chinese} {
		for _, k := range kinds {
			recovers := k == dead || k == failed || k == late || k == problem
			if l.counts[k] == "" || k != recovered && l.lines[k] == "" || recovers && l.ends[k] == "" {
				t.Errorf("%q has no words for %s", l.job, k)
			}
		}
	}
}
