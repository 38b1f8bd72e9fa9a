package extension

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// registered holds the entries of Register, which may have keys.
var registered []*Entry

// mistakes are the registrations that failed. They wait until a machine is loaded, since an init function can only panic.
var mistakes []error

// Mistakes returns what was wrong with any registration.
func Mistakes() error {
	admitAll()
	return errors.Join(mistakes...)
}

// Registered lists the entries of Register, by name.
func Registered() []*Entry {
	admitAll()
	return slices.SortedFunc(slices.Values(registered), func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
}

// Types names the two types of package ext that Register must know.
type Types struct{ Counter, Site reflect.Type }

// registration is a call of Register. It waits for the first use of any kind, since
// Go may initialise the package of an extension before the one that declares its kind.
type registration struct {
	*Entry
	types Types
}

var (
	waiting  []registration
	admitted bool
)

// Register adds a struct to every kind whose interface a pointer to it has.
func Register(name, doc string, defaults reflect.Value, types Types) {
	if admitted {
		panic(fmt.Sprintf("the extension %q is registered after a machine was loaded; call ext.Register from an init function", name))
	}
	e := &Entry{Name: strings.ToLower(name), Doc: doc, Package: defaults.Type().PkgPath(), defaults: defaults}
	waiting = append(waiting, registration{e, types})
}

var admitAll = sync.OnceFunc(func() {
	admitted = true
	for _, r := range waiting {
		if err := r.register(r.types); err != nil {
			mistakes = append(mistakes, fmt.Errorf("the extension %q, which is a %v, cannot be registered: %w", r.Name, r.defaults.Type(), err))
		}
	}
})

var validName = lazy.Regexp(`^[a-z][a-z0-9_-]*$`)

func (e *Entry) register(types Types) error {
	switch {
	case !validName().MatchString(e.Name):
		return errors.New("a name begins with a letter, and has only letters, digits, - and _")
	case e.defaults.Kind() != reflect.Struct:
		return errors.New("give Register a struct, not a pointer or another type")
	case slices.ContainsFunc(registered, func(other *Entry) bool { return other.Section() == e.Section() }):
		return errors.New("another extension has that name")
	}
	pointer := reflect.PointerTo(e.defaults.Type())
	wanted := reflect.FuncOf([]reflect.Type{pointer, types.Site}, nil, false)
	if init, has := pointer.MethodByName("Init"); has && init.Type != wanted {
		return errors.New("its method Init must take an ext.Site and return nothing")
	}
	if err := e.readFields(types.Counter); err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(kinds), func(k *Kind) bool { return !slices.ContainsFunc(k.interfaces, e.Implements) })
	if len(own) == 0 {
		return errors.New("it has the methods of no kind of extension; `go doc github.com/gfxsim/gfxsim/ext` lists them")
	}
	for _, k := range own {
		if k.entries[e.Name] != nil {
			return fmt.Errorf("another %s has that name", k.Name)
		}
	}
	for _, k := range own {
		k.add(e)
	}
	registered = append(registered, e)
	return nil
}

// readFields finds the counters, and refuses fields that would go wrong silently.
func (e *Entry) readFields(counter reflect.Type) error {
	references := []reflect.Kind{reflect.Map, reflect.Slice, reflect.Pointer, reflect.Chan, reflect.Interface}
	for f := range e.defaults.Type().Fields() {
		_, isKey := f.Tag.Lookup("yaml")
		switch {
		case (isKey || f.Type == counter) && !f.IsExported():
			return fmt.Errorf("the field %s is a key or a counter, so its name must begin with a capital", f.Name)
		case f.Type == counter && !validName().MatchString(f.Tag.Get("counter")):
			return fmt.Errorf("the field %s needs a tag that names it in lower case, such as counter:%q", f.Name, strings.ToLower(f.Name))
		case f.Type == counter:
			e.Counters = append(e.Counters, CounterInfo{Name: e.Name + "." + f.Tag.Get("counter"), Doc: f.Tag.Get("doc"), field: f.Index})
		case slices.Contains(references, f.Type.Kind()) && !e.defaults.FieldByIndex(f.Index).IsNil():
			return fmt.Errorf("all of its copies would share the field %s; make that in a method Init(ext.Site)", f.Name)
		}
	}
	return nil
}

// Section returns the section of a machine file that has the entry's keys.
func (e *Entry) Section() string { return "ext." + strings.ReplaceAll(e.Name, "-", "_") }

// Defaults returns a settable copy of the struct that Register was given.
func (e *Entry) Defaults() reflect.Value { return copyOf(e.defaults) }

func copyOf(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	return fresh
}

// Keys holds, by name, the struct of each extension whose keys a machine has set. A nil one has the defaults.
// It is never changed once made, so copies of a machine may share it.
type Keys struct{ byName map[string]any }

// Of returns a settable copy of an entry's struct.
func (k *Keys) Of(e *Entry) reflect.Value {
	if k == nil || k.byName[e.Name] == nil {
		return e.Defaults()
	}
	return copyOf(reflect.ValueOf(k.byName[e.Name]))
}

// With returns keys in which an entry has another struct.
func (k *Keys) With(e *Entry, v reflect.Value) *Keys {
	changed := &Keys{byName: map[string]any{}}
	for _, other := range registered {
		changed.byName[other.Name] = k.Of(other).Interface()
	}
	changed.byName[e.Name] = v.Interface()
	return changed
}
