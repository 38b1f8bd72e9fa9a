package cprintf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAppend(f *testing.F) {
	data := words(1<<63, 3, 0x7ff8<<48, 0x6261, 5).Data
	for _, format := range []string{"%*.*d %s", "%v4hhx|%v3hlf", "%#.0a %+G %c%n%p", "100%", "%v99999999999999999999d", "%-99999999999.99999999999f"} {
		f.Add(format, data, []byte(nil))
		f.Add(format, data, []byte{4, 16, 0, 1})
	}
	f.Fuzz(func(t *testing.T, format string, data, sizes []byte) {
		args := Args{Data: data}
		for _, size := range sizes {
			args.Sizes = append(args.Sizes, int(size))
		}
		text := Append(nil, format, args)
		before, _, _ := strings.Cut(format, "%")
		require.True(t, strings.HasPrefix(string(text), before))
		require.LessOrEqual(t, len(text), len(format)+len(data)*(maxField+400))
	})
}
