package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/sim"
)

// suppression is KIND or KIND:WHERE.
type suppression struct {
	kind           string
	kernel, source *regexp.Regexp
}

const anyKind = "*"

// ValidateSuppressions refuses what New would.
func ValidateSuppressions(texts []string) error {
	_, err := parseSuppressions(texts)
	return err
}

func parseSuppressions(texts []string) (rules []suppression, err error) {
	for _, text := range texts {
		kind, where, hasWhere := strings.Cut(text, ":")
		kind = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(kind)), "ized", "ised")
		where = strings.TrimSpace(where)
		switch {
		case kind != anyKind && !slices.Contains(kinds, kind):
			return nil, fmt.Errorf("--suppress takes KIND or KIND:WHERE: %w", suggest.Unknown("kind", kind, kinds))
		case hasWhere && where == "":
			return nil, fmt.Errorf("--suppress %s: a kernel, a file or FILE:LINE must follow the colon", text)
		case !hasWhere:
			where = "*"
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(where, "?")), `\*`, ".*")
		rules = append(rules, suppression{
			kind: kind,
			// A name need not spell out its return type, namespace, template arguments or parameters.
			kernel: regexp.MustCompile(`^(void )?((\w+|\(anonymous namespace\))::)*` + pattern + `([(<].*)?$`),
			source: regexp.MustCompile(`(^|/)` + pattern + `(:\d+)?$`),
		})
	}
	return rules, nil
}

func suppresses(rules []suppression, n *sim.Finding) bool {
	return slices.ContainsFunc(rules, func(s suppression) bool {
		isThere := s.kernel.MatchString(n.Kernel) || s.source.MatchString(n.At.Source) || s.source.MatchString(n.Other.Source)
		return isThere && (s.kind == anyKind || s.kind == n.Kind)
	})
}
