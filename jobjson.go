package belfry

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/spell"
)

// The JSON names of the fields, in their order.
var (
	jobFields    = spell.Fields(reflect.TypeFor[Job]())
	statusFields = spell.Fields(reflect.TypeFor[JobStatus]())
)

// MarshalJSON writes the fields that are set.
func (j Job) MarshalJSON() ([]byte, error) {
	out, fields := []byte{'{'}, reflect.ValueOf(j)
	for i, name := range jobFields {
		field := fields.Field(i)
		if field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0 {
			continue
		}
		value := field.Interface()
		switch v := value.(type) {
		case time.Duration:
			value = duration.Format(v)
		case time.Time:
			value = policy.FormatTime(v)
		}
		text, err := jsonv2.Marshal(value, unescaped)
		if err != nil {
			return nil, &FieldError{Job: j.ID, Field: name, Err: err}
		}
		out = append(append(append(append(append(out, '"'), name...), `":`...), text...), ',')
	}
	return append(bytes.TrimSuffix(out, []byte{','}), '}'), nil
}

// unescaped leaves it to the caller's encoder whether to escape for HTML, so that
// arguments can come back byte for byte.
var unescaped = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// UnmarshalJSON sets the fields that data names and leaves the others, so it
// also applies a patch; null resets a field. An unknown field or a value of the
// wrong kind is a FieldError.
func (j *Job) UnmarshalJSON(data []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return policy.Invalid("job", "must be an object with id, task and schedule")
	}
	return j.setFields(given)
}

func (j *Job) setFields(given map[string]json.RawMessage) error {
	fields := reflect.ValueOf(j).Elem()
	for i, name := range jobFields {
		if raw, ok := given[name]; ok {
			if err := setField(name, fields.Field(i), raw); err != nil {
				return &FieldError{Job: j.ID, Field: name, Err: err}
			}
			delete(given, name)
		}
	}
	if len(given) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(given)))
		return &FieldError{Job: j.ID, Field: fmt.Sprintf("%.60s", name), Err: spell.Unknown(name, jobFields)}
	}
	return nil
}

func setField(name string, field reflect.Value, raw json.RawMessage) (err error) {
	field.SetZero()
	if string(raw) == "null" {
		return nil
	}
	var text string
	isText := raw[0] == '"' && json.Unmarshal(raw, &text) == nil
	if !isText && field.Kind() != reflect.Slice {
		text = string(raw)
	}
	switch to := field.Addr().Interface().(type) {
	case *json.RawMessage:
		*to = raw
	case *time.Duration:
		*to, err = duration.Parse(text)
	case *time.Time:
		*to, err = policy.ParseTime(text)
	case *[]string:
		switch {
		case isText && name == "shard_args":
			*to, err = ParseShardArgs(text)
		case isText && text == "":
		case isText:
			*to = []string{text}
		case json.Unmarshal(raw, to) != nil:
			err = errors.New("must be a list of texts; put numbers in quotes")
		}
	default:
		if json.Unmarshal(raw, to) != nil {
			want := map[reflect.Kind]string{reflect.String: "text; put it in quotes", reflect.Int: "a whole number", reflect.Bool: "true or false"}
			err = fmt.Errorf("%.40s must be %s", raw, want[field.Kind()])
		}
	}
	return err
}

// ParseShardArgs reads ElasticJob's form of Job.ShardArgs: "0=Beijing,1=Shanghai".
func ParseShardArgs(text string) (args []string, _ error) {
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, _ := strings.Cut(pair, "=")
		shard, err := strconv.Atoi(strings.TrimSpace(key))
		if value = strings.TrimSpace(value); err != nil || shard < 0 || shard >= policy.MaxShards || value == "" || strings.Contains(value, "=") {
			return nil, fmt.Errorf("%.40q is not SHARD=VALUE with a shard from 0 to %d; write 0=Beijing,1=Shanghai, or a list", pair, policy.MaxShards-1)
		}
		args = append(args, make([]string, max(0, shard+1-len(args)))...)
		if args[shard] != "" {
			return nil, fmt.Errorf("shard %d is named twice", shard)
		}
		args[shard] = value
	}
	return args, nil
}
