// Peer runs one of MGPUSim's own benchmarks on its MI300A, and verifies it:
//
//	peer [-timing] NAME SIZE
//
// Without -timing it also prints how many wavefront instructions ran. A timed run does not count them,
// because a hook there switches on tracing, which would slow the peer down.
//
// MGPUSim writes a database into the working directory.
package main

import (
	"flag"
	"fmt"
	"log"
	"strconv"

	"github.com/sarchlab/akita/v4/sim"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/amdappsdk/matrixmultiplication"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/amdappsdk/nbody"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/amdappsdk/vectoradd"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/dnn/layer_benchmarks/relu"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/heteromark/fir"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/heteromark/kmeans"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/polybench/atax"
	"github.com/sarchlab/mgpusim/v4/amd/benchmarks/polybench/bicg"
	"github.com/sarchlab/mgpusim/v4/amd/emu"
	"github.com/sarchlab/mgpusim/v4/amd/insts"
	"github.com/sarchlab/mgpusim/v4/amd/samples/runner"
)

func main() {
	flag.Parse()
	// Without disable-rtm, MGPUSim serves its monitor on every network interface.
	for name, value := range map[string]string{"disable-rtm": "true", "verify": "true", "arch": "cdna3", "gpu": "mi300a"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	size, err := strconv.Atoi(flag.Arg(1))
	if err != nil {
		log.Fatal("usage: peer [-timing] NAME SIZE")
	}

	r := new(runner.Runner).Init()
	r.AddBenchmark(benchmark(r, flag.Arg(0), size))
	if r.Timing {
		r.Run()
		return
	}
	c := &counter{hooked: map[*emu.ComputeUnit]bool{}}
	r.Engine().AcceptHook(c)
	r.Run()
	fmt.Println("instructions", c.instructions)
}

func benchmark(r *runner.Runner, name string, size int) benchmarks.Benchmark {
	switch name {
	case "vecadd":
		b := vectoradd.NewBenchmark(r.Driver())
		b.Width, b.Height = uint32(size), 1
		return b
	case "relu":
		b := relu.NewBenchmark(r.Driver())
		b.Arch, b.Length = r.ArchType, size
		return b
	case "fir":
		b := fir.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.Length = size
		b.NumTapsParam = 16
		return b
	case "matmul":
		b := matrixmultiplication.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.X = uint32(size)
		b.Y = uint32(size)
		b.Z = uint32(size)
		return b
	case "atax":
		b := atax.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.NX = size
		b.NY = size
		return b
	case "bicg":
		b := bicg.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.NX = size
		b.NY = size
		return b
	case "nbody":
		b := nbody.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.NumParticles = int32(size)
		b.NumIterations = 1
		return b
	case "kmeans":
		b := kmeans.NewBenchmark(r.Driver())
		b.Arch = r.ArchType
		b.NumPoints = size
		b.NumFeatures = 32
		b.NumClusters = 5
		b.MaxIter = 2
		return b
	}
	log.Fatalf("no benchmark %q", name)
	return nil
}

// counter counts emulated instructions. The runner hides its compute units, so they are found as the
// handlers of events.
type counter struct {
	hooked       map[*emu.ComputeUnit]bool
	instructions uint64
}

func (c *counter) Func(ctx sim.HookCtx) {
	if _, ok := ctx.Detail.(*insts.Inst); ok {
		c.instructions++
	} else if event, ok := ctx.Item.(sim.Event); ok {
		if cu, ok := event.Handler().(*emu.ComputeUnit); ok && !c.hooked[cu] {
			c.hooked[cu] = true
			cu.AcceptHook(c)
		}
	}
}
