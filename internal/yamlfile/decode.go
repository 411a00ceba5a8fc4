package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/spell"
)

var (
	untyped     = reflect.TypeFor[any]()
	rawJSON     = reflect.TypeFor[json.RawMessage]()
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
)

// Decode sets what into points to, by the JSON names of its fields. An unknown
// field is an error. Any error is an *Error, at the line of the field if it can be told.
func (n *Node) Decode(into any) error {
	data, err := n.JSON(reflect.TypeOf(into).Elem())
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return &Error{n.LineOf(err), err}
	}
	return nil
}

// LineOf returns the line of the field that err is about, where its text names
// fields as in "args: url: is required". Otherwise it is n's own.
func (n *Node) LineOf(err error) int {
	line := n.Line
	for part := range strings.SplitSeq(err.Error(), ": ") {
		if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Name == part }); i >= 0 {
			line, n = n.Fields[i].Line, n.Fields[i].Value
		}
	}
	return line
}

// JSON returns n as the JSON that a value of type t would be read from. Where t
// is nil or takes any JSON, only what is spelt as JSON spells it is a number.
func (n *Node) JSON(t reflect.Type) (json.RawMessage, error) {
	var w writer
	err := w.value(n, t)
	return w.Bytes(), err
}

type writer struct{ bytes.Buffer }

func (w *writer) value(n *Node, t reflect.Type) error {
	if t == nil || t == rawJSON {
		t = untyped
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return w.value(n, t.Elem())
	case n.IsNull():
		w.WriteString("null")
	case kind == reflect.Slice:
		return w.list(n.Each(), t.Elem())
	case n.Kind == List && t == untyped:
		return w.list(n.Items, t)
	case n.Kind == Map && (t == untyped || kind == reflect.Map || kind == reflect.Struct):
		return w.object(n, t)
	case n.Kind != Scalar && kind != reflect.Map && kind != reflect.Struct:
		return Errorf(n.Line, "must be a single value; put it in quotes if it starts with { or [")
	case n.Kind == List || (kind == reflect.Map || kind == reflect.Struct) && !reflect.PointerTo(t).Implements(unmarshaler):
		return Errorf(n.Line, "must be a map of name: value pairs, with a space after each colon")
	default:
		return w.scalar(n, t)
	}
	return nil
}

func (w *writer) scalar(n *Node, t reflect.Type) error {
	word := strings.ToLower(strings.TrimSpace(n.Text))
	switch {
	case t == untyped && n.plain && (word == "true" || word == "false"):
		w.WriteString(word)
	case t == untyped && n.plain && json.Valid([]byte(n.Text)):
		w.WriteString(n.Text)
	case t.Kind() == reflect.Bool:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, word)
		if i < 0 {
			return Errorf(n.Line, "%.40q must be true or false", n.Text)
		}
		w.WriteString(strconv.FormatBool(i%2 == 1))
	case t.Kind() == reflect.Int:
		number, err := strconv.Atoi(word)
		if err != nil {
			return Errorf(n.Line, "%.40q must be a whole number", n.Text)
		}
		w.WriteString(strconv.Itoa(number))
	default:
		w.text(n.Text)
	}
	return nil
}

func (w *writer) text(s string) {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s)       // a string into a buffer cannot fail
	w.Truncate(w.Len() - 1) // the encoder's line break
}

func (w *writer) list(items []*Node, elem reflect.Type) error {
	w.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			w.WriteByte(',')
		}
		if err := w.value(item, elem); err != nil {
			return err
		}
	}
	return w.WriteByte(']')
}

func (w *writer) object(n *Node, t reflect.Type) error {
	w.WriteByte('{')
	for i, f := range n.Fields {
		if i > 0 {
			w.WriteByte(',')
		}
		w.text(f.Name)
		w.WriteByte(':')
		ft, err := fieldType(t, f.Name)
		switch {
		case err != nil:
			err = &Error{f.Line, err}
		case f.Value.Text == "~" && ft.Kind() == reflect.String && (f.Name == "dir" || t.Kind() == reflect.Map):
			w.text("~") // the home directory, not null
		default:
			err = w.value(f.Value, ft)
		}
		if err != nil {
			return Within(f.Name, err)
		}
	}
	return w.WriteByte('}')
}

func fieldType(t reflect.Type, name string) (reflect.Type, error) {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem(), nil
	case reflect.Struct:
		for f := range t.Fields() {
			if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); tag == name && f.IsExported() {
				return f.Type, nil
			}
		}
		return nil, spell.Unknown(name, spell.Fields(t))
	}
	return untyped, nil
}

// Within puts the name of what holds a value in front of an *Error's cause.
func Within(name string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{e.Line, fmt.Errorf("%.100s: %w", name, e.Err)}
	}
	return err
}
