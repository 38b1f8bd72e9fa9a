package machine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// FormatVersion is the newest format of machine file that this version reads. A file without `format:` is format 1.
const FormatVersion = 1

// setting is one value given for one key.
type setting struct {
	key, value string
	origin     string // "FILE:LINE", or the override as typed
	bundled    bool
	source     string // the file, or nothing for an override
	file       string // on the first setting of a file that is not a preset
}

// file is a parsed machine file.
type file struct {
	extends  setting // the zero value if it extends nothing
	settings []setting
	bundled  bool
}

// parseFile flattens YAML into settings, so that files and overrides share one way of reading a value.
func parseFile(name, text string, bundled bool) (*file, error) {
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\u00a0", " ")) // as pasted from a web page
	tokens = slices.DeleteFunc(tokens, func(t *token.Token) bool { return t.Type == token.CommentType })
	if len(tokens) > maxTokens {
		return nil, fmt.Errorf("%s has more than the limit of %d words and marks, which is several times what all keys need", name, maxTokens)
	}
	tree, err := parser.Parse(tokens, 0)
	if syntax := yaml.Error(nil); errors.As(err, &syntax) {
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s", name, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: not valid YAML: %w", name, err)
	}
	r := reader{file: file{bundled: bundled}, name: name, lines: map[string]int{}, anchors: map[string]ast.Node{}}
	documents := 0
	for _, doc := range tree.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		documents++
		if documents > 1 {
			return nil, fmt.Errorf("%s: a second YAML document; a file describes one machine", r.at(doc.Body))
		}
		if err := r.read("", doc.Body, doc.Body); err != nil {
			return nil, err
		}
	}
	if documents == 0 {
		return nil, fmt.Errorf("%s is empty; a machine file starts with a line such as `extends: %s`", name, Default)
	}
	return &r.file, nil
}

type reader struct {
	file
	name    string
	lines   map[string]int // where each key was set
	anchors map[string]ast.Node
}

func (r *reader) at(n ast.Node) string {
	return fmt.Sprintf("%s:%d", r.name, n.GetToken().Position.Line)
}

// read takes in the value of a key, or of the whole file if key is empty. Errors point at where.
func (r *reader) read(key string, where, value ast.Node) error {
	switch n := value.(type) {
	case *ast.MappingNode:
		return r.readSection(key, where, n)
	case *ast.AnchorNode:
		defer func() { r.anchors[n.Name.GetToken().Value] = n.Value }() // afterwards, so that it cannot hold itself
		return r.read(key, where, n.Value)
	case *ast.AliasNode:
		anchor := n.Value.GetToken().Value
		if r.anchors[anchor] == nil {
			return fmt.Errorf("%s: no anchor &%s comes before this", r.at(where), anchor)
		}
		return r.read(key, where, r.anchors[anchor])
	case *ast.NullNode:
		if theSchema().children(key) != nil { // a section whose values are all commented out
			return nil
		}
		return r.add(key, where, "")
	case *ast.LiteralNode:
		return r.add(key, where, n.Value.Value)
	case ast.ScalarNode:
		return r.add(key, where, n.GetToken().Value)
	}
	return fmt.Errorf("%s: a machine file holds only `key: value` lines and sections of them, not a YAML %s",
		r.at(where), strings.ToLower(value.Type().String()))
}

func (r *reader) readSection(key string, where ast.Node, n *ast.MappingNode) error {
	if theSchema().children(key) == nil {
		if _, err := FindKey(key); err != nil {
			return fmt.Errorf("%s: %w", r.at(where), err)
		}
		return fmt.Errorf("%s: %s takes one value, not a section", r.at(where), key)
	}
	for _, entry := range n.Values {
		if err := r.read(join(key, canonical(entry.Key.GetToken().Value)), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) add(key string, where ast.Node, value string) error {
	s := setting{key: key, value: strings.TrimSpace(value), origin: r.at(where), bundled: r.bundled, source: r.name}
	if line, twice := r.lines[key]; twice {
		return fmt.Errorf("%s: %s was already set on line %d", s.origin, key, line)
	}
	r.lines[key] = where.GetToken().Position.Line
	switch key {
	case "":
		return fmt.Errorf("%s: expected `key: value` lines, such as `extends: %s`", s.origin, Default)
	case "extends":
		r.extends = s
	case "format":
		if v, err := strconv.ParseFloat(s.value, 64); err != nil || v != FormatVersion {
			return fmt.Errorf("%s: format is %q, but this gfxsim reads format %d", s.origin, s.value, FormatVersion)
		}
	default:
		if _, err := FindKey(key); err != nil {
			if !strings.Contains(key, ".") && suggest.Nearest(key, []string{"extends"}) != "" {
				err = fmt.Errorf("unknown machine key %q (did you mean extends?)", key)
			}
			return fmt.Errorf("%s: %w", s.origin, err)
		}
		r.settings = append(r.settings, s)
	}
	return nil
}
