package hip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// Debug is a set of topics on which the runtime explains its decisions. The bits are those of HIP_DB.
type Debug uint8

// The topics.
const (
	DebugAPI    Debug = 1 << iota // every call and its result
	DebugSync                     // what waits for what
	DebugMem                      // allocations and who may see them
	DebugCopy                     // the path that each copy takes
	DebugSignal                   // completion signals
)

var debugTopics = []string{"api", "sync", "mem", "copy", "signal"}

// ParseDebug reads a list such as "api,copy", or "all".
func ParseDebug(list string) (Debug, error) {
	var set Debug
	for _, name := range strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		switch i := slices.Index(debugTopics, name); {
		case i >= 0:
			set |= 1 << i
		case name == "all":
			set = 1<<len(debugTopics) - 1
		default:
			return 0, suggest.Unknown("debug topic", name, append(slices.Clone(debugTopics), "all"))
		}
	}
	return set, nil
}

func (d Debug) String() string {
	var names []string
	for i, name := range debugTopics {
		if d&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// debugging guards a debugf on a hot path, whose arguments would be boxed.
func (p *process) debugging(topic Debug) bool { return p.options.Debug&topic != 0 }

func (p *process) debugf(topic Debug, format string, args ...any) {
	if p.debugging(topic) {
		_, _ = fmt.Fprintf(p.options.Log, "[%10d ns] %-6v %s\n", p.driver.Now().Nanoseconds(), topic, fmt.Sprintf(format, args...))
	}
}
