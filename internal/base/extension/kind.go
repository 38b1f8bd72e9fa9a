// Package extension holds the parts of the model that a machine file chooses by name, and runs them safely.
// Package ext is its public side.
//
// To add a kind of extension:
//
//  1. Declare an interface, and a Kind of it with NewKind.
//  2. Give the key that chooses one the tag kind:"the kind's name". Validation, help and run.json follow from that.
//  3. Build one for each place with New. Defer Instance.Leave around each call, and refuse a bad answer with Instance.Refuse.
package extension

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/version"
)

// None is the name that chooses no extension, where the model needs none.
const None = "none"

// Kind is a place in the model that extensions can take. It is filled during package initialisation, and only read after.
type Kind struct {
	Name string
	// Counters are counted by the model on behalf of each extension of the kind.
	Counters []CounterInfo

	interfaces []reflect.Type
	entries    map[string]*Entry
}

// Entry is one thing that a key can choose.
type Entry struct {
	Name, Doc string
	Package   string // that defines it
	Kinds     []*Kind
	Counters  []CounterInfo
	// Value is what Kind.Add was given. It is nil for an entry of Register.
	Value any

	defaults reflect.Value // the struct that Register was given
}

// CounterInfo describes one of an extension's counters.
type CounterInfo struct {
	Name, Doc string
	field     []int // nil if the model counts it
}

var kinds []*Kind

// NewKind declares a kind. Register gives it each type that has one of the interfaces.
func NewKind(name string, interfaces ...reflect.Type) *Kind {
	k := &Kind{Name: name, interfaces: interfaces, entries: map[string]*Entry{}}
	kinds = append(kinds, k)
	return k
}

// KindNamed returns a kind that has been declared.
func KindNamed(name string) *Kind {
	i := slices.IndexFunc(kinds, func(k *Kind) bool { return k.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("no kind of extension is named %q", name))
	}
	return kinds[i]
}

// Accept adds an interface to those of the kind.
func (k *Kind) Accept(methods reflect.Type) *Kind {
	k.interfaces = append(k.interfaces, methods)
	return k
}

// Count adds one of the kind's own Counters.
func (k *Kind) Count(name, doc string) *Kind {
	k.Counters = append(k.Counters, CounterInfo{Name: name, Doc: doc})
	return k
}

// Add registers an entry that has no keys and no counters. The kind's owner knows what to do with the value,
// which may be nil. Like database/sql.Register, Add panics if the name is taken.
func (k *Kind) Add(name, doc string, value any) *Kind {
	e := &Entry{Name: strings.ToLower(name), Doc: doc, Package: version.Module, Value: value}
	k.add(e)
	return k
}

// AddFromCaller is Add for an exported function that registers. The entry belongs to the package that called that.
func (k *Kind) AddFromCaller(name string, value any) {
	const registrar = 2 // frames
	pc, _, _, _ := runtime.Caller(registrar)
	k.add(&Entry{Name: strings.ToLower(name), Package: packageOf(runtime.FuncForPC(pc).Name()), Value: value})
}

// packageOf returns the import path in a function's full name.
func packageOf(function string) string {
	last := strings.LastIndexByte(function, '/') + 1
	name, _, _ := strings.Cut(function[last:], ".")
	return function[:last] + name
}

func (k *Kind) add(e *Entry) {
	if k.entries[e.Name] != nil {
		panic(fmt.Sprintf("the %s %q is registered twice", k.Name, e.Name))
	}
	k.entries[e.Name] = e
	e.Kinds = append(e.Kinds, k)
	for _, c := range k.Counters {
		if e.defaults.IsValid() {
			e.Counters = append(e.Counters, CounterInfo{Name: e.Name + "." + c.Name, Doc: c.Doc})
		}
	}
}

// Names lists what may be chosen.
func (k *Kind) Names() []string {
	admitAll()
	return slices.Sorted(maps.Keys(k.entries))
}

// Find returns an entry, whatever the case of its name, or an error that lists the names.
func (k *Kind) Find(name string) (*Entry, error) {
	admitAll()
	if e := k.entries[strings.ToLower(name)]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w; `gfxsim build --with` adds others", suggest.Unknown(k.Name, name, k.Names()))
}

// All lists the entries of every kind, each once, by kind and then by name.
func All() (all []*Entry) {
	byName := func(a, b *Kind) int { return strings.Compare(a.Name, b.Name) }
	for _, k := range slices.SortedFunc(slices.Values(kinds), byName) {
		for _, name := range k.Names() {
			if e := k.entries[name]; !slices.Contains(all, e) {
				all = append(all, e)
			}
		}
	}
	return all
}

// IsBuiltIn reports whether the entry is a part of the model's own code.
func (e *Entry) IsBuiltIn() bool {
	return e.Package == version.Module
}

// Implements reports whether the entry's instances have an interface.
func (e *Entry) Implements(methods reflect.Type) bool {
	return e.defaults.IsValid() && reflect.PointerTo(e.defaults.Type()).Implements(methods)
}

// KindNames says what the entry is, such as "prefetcher".
func (e *Entry) KindNames() string {
	var names []string
	for _, k := range e.Kinds {
		names = append(names, k.Name)
	}
	return strings.Join(names, " and ")
}
