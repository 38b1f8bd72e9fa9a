package machine

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

// Key is one value of a Config, as files and overrides name it.
type Key struct {
	Name    string // such as "gpu.l2.size"
	Doc     string
	Allowed string // in words, such as "1 to 64"

	index     []int
	low, high reflect.Value // invalid if there is no range
	choices   []string
	kind      *extension.Kind  // whose entries it chooses from, or nil
	owner     *extension.Entry // whose struct it lies in, or nil for Config
}

// section is a struct within a Config. An inlined one has its parent's name.
type section struct {
	name, doc string
	index     []int
	inline    bool
	owner     *extension.Entry // as in Key
}

// schema is all that Config's tags say.
type schema struct {
	keys     []Key
	byName   map[string]*Key
	sections []section // children before their parent
	mistakes []error   // in the tags of extensions
}

var theSchema = sync.OnceValue(func() *schema {
	s := &schema{byName: map[string]*Key{}}
	s.walk(reflect.TypeFor[Config](), section{})
	for _, e := range extension.Registered() {
		s.walk(e.Defaults().Type(), section{name: e.Section(), doc: e.Doc, owner: e})
	}
	for i := range s.keys {
		s.byName[s.keys[i].Name] = &s.keys[i]
	}
	return s
})

func (s *schema) walk(t reflect.Type, parent section) {
	for f := range t.Fields() {
		tag, tagged := f.Tag.Lookup("yaml")
		if !f.IsExported() || !tagged || tag == "-" {
			continue
		}
		name, option, _ := strings.Cut(tag, ",")
		name, index := join(parent.name, canonical(name)), slices.Concat(parent.index, f.Index)
		if f.Type.Kind() == reflect.Struct {
			s.walk(f.Type, section{name, f.Tag.Get("doc"), index, option == "inline", parent.owner})
			continue
		}
		k, err := newKey(name, index, f)
		if err != nil {
			s.mistakes = append(s.mistakes, fmt.Errorf("the key %s cannot be made: %w", name, err))
			continue
		}
		k.owner = parent.owner
		s.keys = append(s.keys, k)
	}
	s.sections = append(s.sections, parent)
}

func join(section, name string) string { return strings.Trim(section+"."+name, ".") }

func newKey(name string, index []int, f reflect.StructField) (Key, error) {
	k := Key{Name: name, Doc: f.Tag.Get("doc"), Allowed: "text", index: index}
	low, high, ranged := strings.Cut(f.Tag.Get("range"), "..")
	switch choices := f.Tag.Get("choices"); {
	case !isValue(f.Type):
		return k, fmt.Errorf("it is a %v, but a key holds a number, text, or true or false", f.Type)
	case f.Tag.Get("kind") != "":
		k.kind = extension.KindNamed(f.Tag.Get("kind"))
		k.choices = k.kind.Names()
		k.Allowed = strings.Join(k.choices, ", ")
	case ranged && (f.Type.Kind() == reflect.String || f.Type.Kind() == reflect.Bool):
		return k, errors.New("it has a range, but is not a number")
	case ranged:
		k.low, k.high = reflect.New(f.Type).Elem(), reflect.New(f.Type).Elem()
		if err := errors.Join(parseValue(k.low, low), parseValue(k.high, high)); err != nil {
			return k, fmt.Errorf("its range tag: %w", err)
		}
		k.Allowed = low + " to " + high
		if f.Type == reflect.TypeFor[sim.Cycles]() {
			k.Allowed += " cycles"
		}
	case choices != "":
		k.choices = strings.Split(choices, ",")
		k.Allowed = strings.Join(k.choices, ", ")
	case f.Type.Kind() == reflect.Bool:
		k.Allowed = "true, false"
	case f.Type == reflect.TypeFor[isa.Target]():
		var names []string
		for _, t := range isa.Targets() {
			names = append(names, t.String())
		}
		k.Allowed = strings.Join(names, ", ")
	}
	return k, nil
}

func isValue(t reflect.Type) bool {
	v := reflect.Zero(t)
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.String || v.Kind() == reflect.Bool
}

// Keys lists every key of a Config, in the order of a machine file.
func Keys() []Key { return slices.Clone(theSchema().keys) }

// FindKey returns the key of that name, ignoring case and taking - for _. Its error suggests the nearest.
func FindKey(name string) (Key, error) {
	s := theSchema()
	name = canonical(name)
	if k := s.byName[name]; k != nil {
		return *k, nil
	}
	if inside := s.children(name); len(inside) > 0 {
		return Key{}, fmt.Errorf("%s is a section, not a value; it holds %s", name, strings.Join(inside, ", "))
	}
	names := make([]string, len(s.keys))
	for i, k := range s.keys {
		names[i] = k.Name
	}
	hint := ""
	if near := suggest.Nearest(name, names); near != "" {
		hint = fmt.Sprintf(" (did you mean %s?)", near)
	}
	if within(name, "ext") && s.children("ext") == nil {
		return Key{}, fmt.Errorf("unknown machine key %q: this gfxsim has no extension with keys; `gfxsim build --with` adds them", name)
	}
	parent := parentOf(name)
	for parent != "" && s.children(parent) == nil {
		parent = parentOf(parent)
	}
	return Key{}, fmt.Errorf("unknown machine key %q%s; %s holds %s",
		name, hint, cmp.Or(parent, "the top level"), strings.Join(s.children(parent), ", "))
}

func canonical(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

// within reports whether a key lies in a section, at any depth.
func within(key, section string) bool { return section == "" || strings.HasPrefix(key, section+".") }

// children lists the keys and sections directly in a section.
func (s *schema) children(section string) []string {
	var names []string
	for _, k := range s.keys {
		if within(k.Name, section) {
			name, _, _ := strings.Cut(strings.TrimPrefix(k.Name, section+"."), ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// Get returns the key's value in c, written so that it reads back exactly.
func (k Key) Get(c *Config) string { return fmt.Sprint(k.Value(c).Interface()) }

// Value returns the key's field of c, in its Go type. That of an extension's key is a copy.
func (k Key) Value(c *Config) reflect.Value { return c.structOf(k.owner).FieldByIndex(k.index) }

// structOf returns the Config itself, or a copy of an extension's struct.
func (c *Config) structOf(owner *extension.Entry) reflect.Value {
	if owner == nil {
		return reflect.ValueOf(c).Elem()
	}
	return c.extensionKeys.Of(owner)
}

// Check refuses text that the key could hold in no machine.
func (k Key) Check(text string) error { return k.set(&Config{}, text) }

func (k Key) set(c *Config, text string) error {
	text = strings.TrimSpace(text)
	if k.choices != nil {
		text = strings.ToLower(text)
	}
	fields := c.structOf(k.owner)
	if err := parseValue(fields.FieldByIndex(k.index), text); err != nil {
		if k.low.IsValid() || k.Value(c).Kind() == reflect.Bool {
			return fmt.Errorf("%s: %w; allowed: %s", k.Name, err, k.Allowed)
		}
		return fmt.Errorf("%s: %w", k.Name, err)
	}
	if k.owner != nil {
		c.extensionKeys = c.extensionKeys.With(k.owner, fields)
	}
	return k.check(c)
}

func (k Key) check(c *Config) error {
	v := k.Value(c)
	if k.low.IsValid() && (less(v, k.low) || less(k.high, v)) {
		return fmt.Errorf("%s is %s; allowed: %s", k.Name, k.Get(c), k.Allowed)
	}
	if k.kind != nil {
		if _, err := k.kind.Find(v.String()); err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
		return nil
	}
	if k.choices != nil && !slices.Contains(k.choices, k.Get(c)) {
		return suggest.Unknown(k.Name, k.Get(c), k.choices)
	}
	return nil
}

func less(a, b reflect.Value) bool {
	switch {
	case a.CanInt():
		return a.Int() < b.Int()
	case a.CanUint():
		return a.Uint() < b.Uint()
	}
	return cmp.Less(a.Float(), b.Float()) // NaN is below every range
}

func parseValue(v reflect.Value, text string) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		b, err := textfile.ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		v.SetFloat(f)
	default:
		n, err := textfile.ParseInt(text)
		switch {
		case err != nil:
			return err
		case v.CanInt() && !v.OverflowInt(n):
			v.SetInt(n)
		case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
			v.SetUint(uint64(n))
		default:
			return fmt.Errorf("%s is out of range", text)
		}
	}
	return nil
}

// Validate refuses a machine that cannot be built. [Load] and [New] call it.
func (c *Config) Validate() error {
	_, err := c.validate()
	return err
}

// validate also returns the section at fault.
func (c *Config) validate() (section string, err error) {
	s := theSchema()
	for _, k := range s.keys {
		if err := k.check(c); err != nil {
			return parentOf(k.Name), err
		}
	}
	for _, sec := range s.sections {
		if sec.name == "" {
			continue
		}
		if v, ok := c.structOf(sec.owner).FieldByIndex(sec.index).Addr().Interface().(interface{ Validate() error }); ok {
			if err := v.Validate(); err != nil {
				return sec.name, fmt.Errorf("%s: %s", sec.name, strings.ReplaceAll(err.Error(), "\n", "; "))
			}
		}
	}
	return "gpu", cmp.Or(c.checkWorkgroup(), c.checkExtensions(), c.checkPartitions())
}
