package script

import (
	"errors"
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/gfxsim/gfxsim/internal/study/micro"
)

func init() { bind("hip.microbenchmark", microbenchmark) }

// microbenchmark measures one point, and gives it in each of the benchmark's units, to three decimals.
func microbenchmark(c *call) (starlark.Value, error) {
	if len(c.args) != 1 {
		return nil, errors.New(`it takes a name, then named parameters, as in hip.microbenchmark("strides", stride = 2)`)
	}
	b, err := micro.Find(plainText(c.args[0]))
	if err != nil {
		return nil, err
	}
	params := map[string]string{}
	for _, pair := range c.kwargs {
		params[plainText(pair[0])] = plainText(pair[1])
	}
	result, err := b.Run(c.rt, params)
	if err != nil {
		return nil, err
	}
	names := map[micro.Unit]string{micro.Nanoseconds: "ns", micro.Cycles: "cycles", micro.GBps: "gbps", micro.BytesPerCycle: "bytes_per_cycle", micro.GFLOPs: "gflops"}
	fields := starlark.StringDict{}
	for _, unit := range b.Units {
		if name := names[unit]; name != "" {
			fields[name] = starlark.Float(math.Round(1000*result.In(unit)) / 1000)
		}
	}
	return starlarkstruct.FromStringDict(starlarkstruct.Default, fields), nil
}
