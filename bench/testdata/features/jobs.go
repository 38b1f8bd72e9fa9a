// Command jobs runs those of jobs.hip through the Go API: jobs PROGRAM NAME SIZE [gfxsim's flags]. It writes no run directory.
package main

import (
	"flag"
	"log"
	"os"
	"strconv"
	"sync"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const block, passes, repeatedWords, graphLaunches, threadCount = 256, 8, 16384, 10, 4

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// host is a thread, with its process's kernel.
type host struct {
	*hip.Runtime
	count *hip.Kernel
}

func open(rt *hip.Runtime) host {
	return host{rt, must(must(rt.LoadModuleFile(os.Args[1])).Kernel("count"))}
}

func (h host) zeros(words int) hip.Ptr {
	x := must(h.Malloc(hip.SizeOf[uint32](words)))
	check(h.Memset(x, 0, hip.SizeOf[uint32](words)))
	return x
}

func (h host) expect(x hip.Ptr, words, each int) {
	check(h.DeviceSynchronize())
	sum := 0
	for _, word := range must(hip.FromDevice[uint32](h.Runtime, x, words)) {
		sum += int(word)
	}
	if sum != each*words {
		log.Fatal("wrong result")
	}
}

func (h host) launch(times, groups int, s *hip.Stream, out, in hip.Ptr) {
	for range times {
		check(h.Launch(h.count, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: block}, Stream: s}, out, in))
	}
}

func (h host) stream() *hip.Stream { return must(h.StreamCreate(hip.StreamOptions{})) }

func (h host) passOver(x hip.Ptr, groups int) {
	h.launch(passes, groups, nil, x, x)
	h.expect(x, groups*block, passes)
}

func (h host) repeats(n int) {
	in, out := h.zeros(repeatedWords), h.zeros(repeatedWords)
	h.launch(n, repeatedWords/block, nil, out, in)
	h.expect(out, repeatedWords, 1)
}

func (h host) launches(n int) {
	x := h.zeros(block)
	h.launch(n, 1, h.stream(), x, x)
	h.expect(x, block, n)
}

func (h host) graph(n int) {
	x, s := h.zeros(block), h.stream()
	check(h.BeginCapture(s))
	h.launch(n/graphLaunches, 1, s, x, x)
	executable := must(must(h.EndCapture(s)).Instantiate())
	for range graphLaunches {
		check(h.GraphLaunch(executable, s))
	}
	h.expect(x, block, n)
}

func (h host) pool(n int) {
	s, all := h.stream(), []hip.Ptr{h.zeros(block)}
	for i := range n {
		all = append(all, must(h.MallocAsync(hip.SizeOf[uint32](block), nil, s)))
		h.launch(1, 1, s, all[i+1], all[i])
	}
	for _, x := range all[1:n] {
		check(h.FreeAsync(x, s))
	}
	h.expect(all[n], block, n)
}

func (h host) threads(n int) {
	var all sync.WaitGroup
	for range threadCount {
		thread := host{h.NewThread(), h.count}
		all.Go(func() {
			defer thread.Close()
			thread.launches(n / threadCount)
		})
	}
	all.Wait()
}

func (h host) processes(n int) {
	other := open(must(h.NewProcess()))
	x, y := h.zeros(block), other.zeros(block)
	for range n / 2 {
		h.launch(1, 1, nil, x, x)
		other.launch(1, 1, nil, y, y)
	}
	h.expect(x, block, n/2)
	other.expect(y, block, n/2)
}

func main() {
	var options machine.Options
	var settings []string
	flag.BoolVar(&options.Check, "check", false, "")
	flag.BoolVar(&options.Profile, "profile", false, "")
	interval, mode := flag.Duration("interval", 0, ""), flag.String("mode", "timing", "")
	flag.Func("set", "", func(setting string) error {
		settings = append(settings, setting)
		return nil
	})
	check(flag.CommandLine.Parse(os.Args[4:]))
	options.Functional, options.Sampled = *mode == "functional", *mode == "sampled"
	options.Interval = sim.Time(interval.Nanoseconds()) * sim.Nanosecond
	node := must(machine.New(must(machine.Load("mi300x", settings...)), options))
	defer node.Close()
	h := open(must(hip.New(node, hip.Options{})))
	defer h.Close()
	map[string]func(int){
		"passes":  func(groups int) { h.passOver(h.zeros(groups*block), groups) },
		"managed": func(groups int) { h.passOver(must(h.MallocManaged(hip.SizeOf[uint32](groups*block))), groups) },
		"repeats": h.repeats, "launches": h.launches, "graph": h.graph, "pool": h.pool, "threads": h.threads, "processes": h.processes,
	}[os.Args[2]](must(strconv.Atoi(os.Args[3])))
}
