package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// text is an instruction as LLVM prints it, taken apart.
type text struct {
	whole        string
	name, suffix string
	operands     []string
	modifiers    string
}

var (
	suffixPattern   = regexp.MustCompile(`_(e32|e64|sdwa|dpp|e64_dpp)$`)
	commentPattern  = regexp.MustCompile(`/\*.*?\*/`)
	modifierPattern = regexp.MustCompile(`^([a-z_0-9]+:|(glc|slc|dlc|sc[01c]|nt|gds|lds)\b)`)
	halfPattern     = regexp.MustCompile(`\.[lh]\b`)
	registerPattern = regexp.MustCompile(`^([sva])(?:\d+|\[(\d+):(\d+)\])(?:\.[lh])?$`)
)

func parse(line string) text {
	mnemonic, rest, _ := strings.Cut(line, " ")
	t := text{whole: line, suffix: suffixPattern.FindString(mnemonic)}
	t.name = strings.TrimSuffix(mnemonic, t.suffix)
	// A comment is LLVM's complaint about the operand before it.
	if strings.Contains(rest, "/*") {
		rest = commentPattern.ReplaceAllString(rest, "!")
	}
	rest = strings.TrimSpace(rest)
	for rest != "" && !modifierPattern.MatchString(rest) {
		end, depth := 0, 0
		for ; end < len(rest) && (depth > 0 || rest[end] != ',' && rest[end] != ' '); end++ {
			switch rest[end] {
			case '(', '[':
				depth++
			case ')', ']':
				depth--
			}
		}
		t.operands = append(t.operands, rest[:end])
		more := strings.HasPrefix(rest[end:], ",")
		rest = strings.TrimLeft(rest[end:], ", ")
		if !more {
			break
		}
	}
	t.modifiers = rest
	return t
}

func (t text) namesHalf() bool { return slices.ContainsFunc(t.operands, halfPattern.MatchString) }

// register returns the file ("s", "v" or "a") and width of a register operand, or "" and 0.
func register(operand string) (file string, count int) {
	m := registerPattern.FindStringSubmatch(operand)
	if m == nil {
		return "", 0
	}
	first, _ := strconv.Atoi(m[2])
	last, _ := strconv.Atoi(m[3])
	return m[1], last - first + 1
}
