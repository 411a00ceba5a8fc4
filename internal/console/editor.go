package console

import (
	"cmp"
	"errors"
	"net/url"
	"time"

	"github.com/belfry/belfry"
)

// editor is a job being edited. Only the fields that the person has changed are
// written, so whatever a form cannot carry exactly is left as it was.
type editor struct {
	ID        string // empty for a new job
	Source    string
	Overwrite belfry.Overwrite
	Revision  string
	was, now  form
	Errors    form // by field; under "" for the job as a whole
	// Theirs is what someone else changed meanwhile, if Conflict is set.
	Conflict bool
	Theirs   []difference
	// Reuse is set once the person has been told that the id has a history.
	Reuse bool

	// NoNode is set if no node has the task, which is most often a slip of the finger.
	NoNode bool

	Words, Zone string
	Times       []time.Time
	Suggestions map[string][]string
}

type group struct {
	Name   string
	Open   bool
	Inputs []input
}

type input struct {
	field
	Value, Error  string
	Fixed, NoNode bool
}

// Groups returns the form's sections. Those for rarer settings are folded while they are empty.
func (ed *editor) Groups() (groups []group) {
	for _, f := range fields {
		if len(groups) == 0 || groups[len(groups)-1].Name != f.Group {
			groups = append(groups, group{Name: f.Group, Open: len(groups) < 2})
		}
		g, in := &groups[len(groups)-1], input{f, ed.now[f.Name], ed.Errors[f.Name], f.Name == "id" && ed.ID != "", f.Name == "task" && ed.NoNode}
		g.Inputs, g.Open = append(g.Inputs, in), g.Open || in.Value+in.Error != ""
	}
	return groups
}

// Was returns the fields as they stood when editing began, for the form to send back.
func (ed *editor) Was() string {
	v := url.Values{}
	for name, text := range ed.was {
		v.Set(name, text)
	}
	return v.Encode()
}

func (ed *editor) changed(f field) bool { return f.typed(ed.was[f.Name]) != f.typed(ed.now[f.Name]) }

func (p *page) postedEditor() *editor {
	posted := p.r.PostForm
	ed := &editor{ID: p.Query("id"), Revision: posted.Get("revision"), was: form{}, now: form{}, Errors: form{}}
	was, _ := url.ParseQuery(posted.Get("was")) // what is unreadable counts as changed
	for name := range was {
		ed.was[name] = was.Get(name)
	}
	for _, f := range fields {
		ed.now[f.Name] = f.typed(posted.Get(f.Name))
	}
	if ed.ID != "" {
		ed.was["id"], ed.now["id"] = ed.ID, ed.ID
	}
	ed.Reuse = posted.Has("reuse") && posted.Get("reuse") == ed.now["id"]
	return ed
}

// apply writes the changed fields to j, and notes all that cannot be read.
func (ed *editor) apply(j *belfry.Job) error {
	var errs []error
	for _, f := range fields {
		if ed.changed(f) {
			if err := f.set(j, ed.now[f.Name]); err != nil {
				ed.blame(err)
				errs = append(errs, err)
			}
		}
	}
	return cmp.Or(errs...)
}

// blame shows err at its field, if it has one.
func (ed *editor) blame(err error) {
	if fe, ok := errors.AsType[*belfry.FieldError](err); ok {
		for _, f := range fields {
			if f.Name == fe.Field {
				ed.Errors[f.Name] = fe.Err.Error()
				return
			}
		}
	}
	ed.Errors[""] = err.Error()
}

// rebase carries the person's changes over to the job as it is now.
func (ed *editor) rebase(current belfry.Job) {
	theirs := formOf(current)
	ed.Conflict, ed.Theirs, ed.Revision = true, ed.was.to(theirs), current.Revision()
	for _, f := range fields {
		if !ed.changed(f) {
			ed.now[f.Name] = theirs[f.Name]
		}
	}
	ed.was = theirs
}

// Typed returns what a field holds.
func (ed *editor) Typed(name string) string { return ed.now[name] }
