package main

import (
	"errors"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// machineFlags adds --machine and --set. s.Config() then resolves the machine.
func machineFlags(cmd *cobra.Command, s *session.Settings) {
	f := cmd.Flags()
	f.StringVarP(&s.Machine, "machine", "m", "", "a machine's `name` or .yaml file (default "+machine.Default+")")
	f.StringArrayVar(&s.Set, "set", nil, "change a machine value, as `key=value`: gpus=2, gpu.l2.size=8MiB")
	complete(cmd, "machine", cobra.FixedCompletions(machine.Presets(), cobra.ShellCompDirectiveDefault))
	complete(cmd, "set", completeKeys)
}

// threadsOfALoneRun is the default of --threads, where no other simulation shares the cores.
// Dispatch and the memory system take one thread each, so more than a few would mostly wait.
func threadsOfALoneRun() int { return min(runtime.GOMAXPROCS(0), 4) }

// runFlags adds the flags of every command that simulates.
func runFlags(cmd *cobra.Command, s *session.Settings, threads int) {
	machineFlags(cmd, s)
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&s.Mode, "mode", session.Timing, "`timing`; sampled for exact results and estimated times, much sooner; or functional for results without times")
	f.IntVar(&s.Threads, "threads", threads, "the most host threads for one simulation; results do not depend on it")
	f.Var((*duration)(&s.TimeLimit), "time-limit", "stop after this much simulated time, such as 10ms")
	f.StringVarP(&s.Out, "out", "o", "", "the `directory` for results, never overwritten (default a new one in "+session.DefaultOut+")")
	f.StringArrayVar(&s.TimeKernels, "time-kernel", nil, "time only kernels of this `name` (* matches anything), and fast-forward the rest")
	f.StringSliceVar(&s.TimeDispatches, "time-dispatch", nil, "time only these dispatch `ids`, such as 3,5-9,100-")
	f.StringVar(&s.Capture, "capture", "", "save this `dispatch` as a scenario: its id, a kernel's name, or NAME@N for its Nth launch")
	f.BoolVar(&s.Profile, "profile", false, "also count cycles and stalls for each instruction, which is slower")
	f.StringVar(&s.TraceCU, "trace-cu", "", "also profile, and write a timeline of the waves of this `CU`, such as 0, or 1:5 for one of GPU 1")
	f.Var((*duration)(&s.Interval), "interval", "also write occupancy, issue rate and traffic for each stretch of this length, such as 1us")
	f.StringVar(&s.TraceAddresses, "trace-addresses", "", "also write the addresses that arrive at a `level`, for Ramulator 2: l2, l3 or dram")
	f.BoolVar(&s.Checked, "check", false, "look for bugs in kernels: bounds, unwritten values, waits, races and barriers; any gives status 1")
	f.StringArrayVar(&s.Suppress, "suppress", nil, "do not count findings of this `kind`, or KIND:WHERE with a kernel, FILE or FILE:LINE (* matches anything)")
	f.StringVar(&s.HostTime, "host-time", "", "what a program's own computation `costs`: free (default), or measured, which is not reproducible")
	f.StringVar(&s.HIP, "hip", "", "whose HIP `library` a program gets: builtin (default), or system for its own, on the simulated kernel driver")
	f.StringVar(&s.Debug, "debug", "", "explain the runtime's decisions on these `topics`: api, sync, mem, copy, signal or all")
	complete(cmd, "trace-addresses", cobra.FixedCompletions(session.TraceLevels, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "mode", cobra.FixedCompletions(session.Modes, cobra.ShellCompDirectiveNoFileComp))
}

func quietFlag(cmd *cobra.Command, quiet *bool) {
	cmd.Flags().BoolVarP(quiet, "quiet", "q", false, "show no progress and no summary, but still warnings and errors")
}

// scenarioFlags adds the flags of commands that run scenarios.
func scenarioFlags(cmd *cobra.Command, o *scenarios.Options, threads int) {
	o.Params = map[string]string{}
	cmd.Flags().VarP(paramFlag(o.Params), "param", "p", "give a parameter of the scenario a value")
	runFlags(cmd, &o.Settings, threads)
	cmd.Flags().Uint64Var(&o.MaxSteps, "max-steps", 0, "stop a script after this many steps of its own (default 500000000)")
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveDefault)
	complete(cmd, "param", func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if s, err := scenarios.Find(strings.Join(args, "")); err == nil {
			for _, name := range s.Params {
				names = append(names, name+"=")
			}
		}
		return names, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	})
}

func complete(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, f) // it fails only for a flag that was not added
}

func completeKeys(*cobra.Command, []string, string) (keys []string, _ cobra.ShellCompDirective) {
	for _, k := range machine.Keys() {
		keys = append(keys, cobra.CompletionWithDesc(k.Name+"=", k.Doc))
	}
	return keys, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

type duration sim.Time

func (t *duration) Type() string { return "duration" }

func (t *duration) String() string {
	if *t == 0 {
		return ""
	}
	return sim.Time(*t).String()
}

func (t *duration) Set(text string) error {
	err := (*sim.Time)(t).UnmarshalText([]byte(text))
	if err == nil && *t == 0 {
		return errors.New("it must be above 0")
	}
	return err
}

type paramFlag map[string]string

func (p paramFlag) Type() string   { return "name=value" }
func (p paramFlag) String() string { return "" }

func (p paramFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("write it as name=value")
	}
	p[strings.TrimSpace(name)] = value
	return nil
}
