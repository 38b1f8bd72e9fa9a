package machine

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Values returns every key's value, written as [Load] reads it.
func (c *Config) Values() map[string]string {
	values := map[string]string{}
	for _, k := range theSchema().keys {
		values[k.Name] = k.Get(c)
	}
	return values
}

// YAML returns a machine file that gives every value and says what it means.
func (c *Config) YAML() string {
	var b strings.Builder
	fmt.Fprintf(&b, "format: %d\n", FormatVersion)
	var open []string // the sections that the last line was in
	for _, k := range theSchema().keys {
		path := strings.Split(k.Name, ".")
		depth := 0
		for depth < len(open) && depth < len(path)-1 && open[depth] == path[depth] {
			depth++
		}
		for ; depth < len(path)-1; depth++ {
			fmt.Fprintf(&b, "%*s%s:\n", 2*depth, "", path[depth])
		}
		open = path[:depth]
		value := k.Get(c)
		if k.Value(c).Kind() == reflect.String && k.choices == nil {
			value = strconv.Quote(value)
		}
		fmt.Fprintf(&b, "%-35s # %s\n", fmt.Sprintf("%*s%s: %s", 2*depth, "", path[depth], value), k.Doc)
	}
	return b.String()
}

// Reference returns every key as Markdown tables, one for each section, with c's values as examples.
func (c *Config) Reference() string {
	s := theSchema()
	docs := map[string]string{}
	for _, sec := range s.sections {
		if !sec.inline {
			docs[sec.name] = sec.doc
		}
	}
	var order []string
	rows := map[string]string{}
	for _, k := range s.keys {
		section := parentOf(k.Name)
		if rows[section] == "" {
			order = append(order, section)
		}
		rows[section] += fmt.Sprintf("| `%s` | %s | %s | %s |\n", k.Name, k.Get(c), k.Allowed, strings.ReplaceAll(k.Doc, "|", `\|`))
	}
	var b strings.Builder
	for _, section := range order {
		if section != "" {
			fmt.Fprintf(&b, "\n## %s: %s\n", section, docs[section])
		}
		fmt.Fprintf(&b, "\n| Key | %s | Allowed | Meaning |\n|---|---|---|---|\n%s", c.Name, rows[section])
	}
	return b.String()
}
