package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// An operation is a whole gfxsim process. The peak is in Linux's unit.
func BenchmarkProcess(b *testing.B) {
	script := func(text string) string {
		path := filepath.Join(b.TempDir(), "s.star")
		require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	for _, c := range []struct {
		name string
		args []string
	}{
		{"tiny", []string{"vecadd", "--param", "size=64"}},
		{"idle-8-GPUs", []string{script("hip.synchronize()"), "--set", "gpus=8"}},
		{"touch-1MiB-of-1MiB", []string{script(`hip.memcpy(hip.malloc(MiB), array.random("u8", MiB))`)}},
		{"touch-1MiB-of-100GiB", []string{script(`hip.memcpy(hip.malloc(100 * GiB), array.random("u8", MiB))`)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var peak, cpu int64
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), "gfxsim", append([]string{"run", "--out", b.TempDir()}, c.args...)...)
				require.NoError(b, cmd.Run())
				usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
				peak, cpu = max(peak, usage.Maxrss), cpu+usage.Utime.Nano()+usage.Stime.Nano()
			}
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
			b.ReportMetric(float64(cpu)/float64(b.N)/1e6, "CPU-ms/op")
		})
	}
}
