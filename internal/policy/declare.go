package policy

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

// KeepRetired is how long a job that its source dropped keeps its operator's
// edits, in case the source declares it again.
const KeepRetired = 24 * time.Hour

// Declaration is what a source says about one job.
type Declaration struct {
	ID  string
	Def Def
	// Problem says why the source has no good definition. Def is then only a
	// stand-in for a job that does not exist yet.
	Problem string
}

func (j *Job) errDeclared() error {
	return fmt.Errorf("it is declared by %s: %w", j.Plan.Source, ErrDeclared)
}

// Declared returns what the job's source last said.
func (j *Job) Declared() Def {
	if j.St.Declared != nil {
		return *j.St.Declared
	}
	return j.Def()
}

// remember keeps what the job's source said, if the job differs from it.
func (j *Job) remember(declared Def) {
	j.St.Declared = nil
	if declared != j.Def() {
		j.St.Declared = &declared
	}
}

// Settled reports whether declaring d would leave j as it is. Starting says that
// the source has just been loaded, which is when overwrite: always drops edits.
func (j *Job) Settled(d *Declaration, starting bool) bool {
	if j.Hidden() || j.St.Problem != d.Problem || j.Plan.Source != d.Def.Source {
		return false
	}
	drop := starting && d.Def.Overwrite == "always" && j.St.Declared != nil
	return d.Problem != "" || j.Declared() == d.Def && !drop
}

// Declare brings a job in line with its source.
func (s *Step) Declare(f *Family, plans *Plans, d *Declaration) error {
	declared, have := d.Def, f.Def()
	if d.Problem != "" && f.Plan.Source != "" {
		declared = f.Declared()
		declared.Source = d.Def.Source
	}
	want := declared
	switch {
	case f.Plan.Source == "" || declared.Overwrite == "always" && d.Problem == "":
	case declared.Overwrite == "never":
		want, want.Source, want.Overwrite = have, declared.Source, declared.Overwrite
		want.Homebound = declared.Homebound
	default:
		want = merge(f.Declared(), declared, have)
	}
	draft, err := plans.Draft(&want)
	if err != nil {
		// The edits do not go with the new declaration, so the source wins.
		if draft, err = plans.Draft(&declared); err != nil {
			return err
		}
	}
	if f.St.Retired != 0 && f.Plan.onGrid() {
		f.Due = f.Plan.after(f.Due, s.Now)
	}
	f.St.Retired = 0
	if f.St.Cancelled || f.Plan.Schedule == Standin && f.St.Problem != "" && d.Problem == "" {
		s.rebirth(f, draft)
	} else {
		s.redefine(f, draft)
	}
	f.remember(declared)
	f.St.Problem = d.Problem
	return nil
}

// Standin is the schedule of a declaration that has never been good.
const Standin = "@manual"

// Retire hides a job that its source no longer declares. A run under way finishes.
func (s *Step) Retire(f *Family) {
	switch {
	case f.St.Retired == 0:
		s.passOverdue(&f.Job, "its source dropped the job before it ran")
		f.St.Retired, f.St.Manual = s.Now, 0
		s.dropWaiting(f, Skipped, "its source dropped the job")
	case !f.begun() && f.Owner == 0:
		f.gone = true
	}
}

// Revert drops an operator's edits.
func (s *Step) Revert(f *Family, plans *Plans) error {
	if f.Plan.Source == "" {
		return Invalid("id", "the job has no source to go back to; only declared jobs can be reset")
	}
	declared := f.Declared()
	d, err := plans.Draft(&declared)
	if err == nil {
		s.amend(f, d)
	}
	return err
}

var defFields = reflect.VisibleFields(reflect.TypeFor[Def]())[1:] // without the embedded Spec itself

// merge returns have, with every field that differs between old and declared taken from declared.
func merge(old, declared, have Def) Def {
	o, d, h := reflect.ValueOf(old), reflect.ValueOf(declared), reflect.ValueOf(&have).Elem()
	for _, f := range defFields {
		if value := d.FieldByIndex(f.Index); !value.Equal(o.FieldByIndex(f.Index)) {
			h.FieldByIndex(f.Index).Set(value)
		}
	}
	return have
}

// Diff names the fields in which a and b differ.
func Diff(a, b Def) (names []string) {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	for _, f := range defFields {
		if !x.FieldByIndex(f.Index).Equal(y.FieldByIndex(f.Index)) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}
