package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func init() { commands = append(commands, infoCommand) }

func infoCommand() *cobra.Command {
	var settings session.Settings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info",
		Short: "Describe a machine's GPUs, as hipInfo does",
		Long: `Info prints what HIP and OpenCL report of each GPU, in the layout of hipInfo.
With --json it prints a list with an object for each GPU, in which sizes are bytes.`,
		Example: "  gfxsim info --machine mi210\n  gfxsim info --set gpus=2 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := settings.Config()
			if err != nil {
				return err
			}
			devices, err := describeDevices(config)
			if err != nil {
				return err
			}
			if asJSON {
				out := json.NewEncoder(cmd.OutOrStdout())
				out.SetIndent("", "  ")
				return out.Encode(devices)
			}
			var text strings.Builder
			for _, d := range devices {
				d.print(&text)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text.String())
			return err
		},
	}
	machineFlags(cmd, &settings)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

type deviceInfo struct {
	Device int `json:"device"`
	hip.Properties
	Peers      []int  `json:"peers"` // the devices that can access this one
	FreeMemory uint64 `json:"free_memory"`
}

// describeDevices asks the runtime, as a program would.
func describeDevices(config machine.Config) ([]deviceInfo, error) {
	node, err := machine.New(config, machine.Options{Functional: true})
	if err != nil {
		return nil, err
	}
	defer node.Close()
	rt, err := hip.New(node, hip.Options{})
	if err != nil {
		return nil, err
	}
	defer rt.Close()
	devices := make([]deviceInfo, len(node.GPUs))
	for i := range devices {
		free, _ := node.Memory.Capacity(node.GPUs[i].Agent)
		devices[i] = deviceInfo{i, hip.Describe(&config, i), []int{}, uint64(free)}
		for other := range devices {
			if can, err := rt.DeviceCanAccessPeer(other, i); err != nil {
				return nil, err
			} else if can {
				devices[i].Peers = append(devices[i].Peers, other)
			}
		}
	}
	return devices, nil
}

func (d deviceInfo) print(w *strings.Builder) {
	row := func(label, format string, values ...any) {
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("%-34s", label)+fmt.Sprintf(format, values...), " "))
	}
	number := func(label string, n int) { row(label+":", "%d", n) }
	megahertz := func(label string, kHz int) { row(label+":", "%g Mhz", float64(kHz)/1000) }
	in := func(unit sim.Bytes, n uint64) float64 { return float64(n) / float64(unit) }

	fmt.Fprintln(w, strings.Repeat("-", 80))
	row("device#", "%d", d.Device)
	row("Name:", "%s", d.Name)
	number("pciBusID", d.PCIBus)
	number("pciDeviceID", 0)
	number("multiProcessorCount", d.Multiprocessors)
	number("maxThreadsPerMultiProcessor", d.MaxThreadsPerMultiprocessor)
	number("isMultiGpuBoard", 0)
	megahertz("clockRate", d.ClockKHz)
	megahertz("memoryClockRate", d.MemoryClockKHz)
	number("memoryBusWidth", d.MemoryBusWidth)
	megahertz("clockInstructionRate", d.TimestampFrequency)
	row("totalGlobalMem:", "%.2f GB", in(sim.GiB, d.GlobalMemory))
	if size := d.SharedMemoryPerMultiprocessor; size < uint64(sim.MiB) {
		row("maxSharedMemoryPerMultiProcessor:", "%.2f KB", in(sim.KiB, size))
	} else { // in 2016 it was all of the memory
		row("maxSharedMemoryPerMultiProcessor:", "%.2f GB", in(sim.GiB, size))
	}
	number("totalConstMem", int(d.ConstantMemory))
	row("sharedMemPerBlock:", "%.2f KB", in(sim.KiB, d.SharedMemoryPerBlock))
	number("regsPerBlock", d.RegsPerBlock)
	number("warpSize", d.WarpSize)
	number("l2CacheSize", int(d.L2Size))
	number("computeMode", 0)
	number("maxThreadsPerBlock", d.MaxThreadsPerBlock)
	for _, axis := range "xyz" {
		number("maxThreadsDim."+string(axis), d.MaxThreadsPerBlock)
	}
	for i, axis := range "xyz" {
		number("maxGridSize."+string(axis), d.MaxGrid[i])
	}
	number("major", d.Major)
	number("minor", d.Minor)
	number("concurrentKernels", 1)
	for i, name := range hip.FeatureNames {
		number("arch."+name, int(d.Features>>i&1))
	}
	row("gcnArchName:", "%s", d.ArchName)
	var peers strings.Builder
	for _, peer := range d.Peers {
		fmt.Fprintf(&peers, "device#%d ", peer)
	}
	row("peers:", "%s", &peers)
	fmt.Fprintln(w)
	row("memInfo.total:", "%.2f GB", in(sim.GiB, d.GlobalMemory))
	row("memInfo.free:", "%.2f GB (%.0f%%)", in(sim.GiB, d.FreeMemory), 100*float64(d.FreeMemory)/float64(d.GlobalMemory))
}
