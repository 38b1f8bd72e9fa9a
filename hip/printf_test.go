package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
)

func TestOpenCLPrintf(t *testing.T) {
	r := newRig(t, "mi210")
	r.ok(r.Launch(r.kernel("print", "say"), single(nil), 1))
	assert.Equal(t, "v:-1 abcde 1.500000\n1.000000,2.000000,3.000000|0xa,0xff|1099511627776\n", r.stdout.String())
}

func TestSilentKernelLeaksNoPrintfBuffer(t *testing.T) {
	r := newRig(t, "mi210")
	for range 1000 {
		r.ok(r.Launch(r.kernel("print", "say"), single(nil), 0))
	}
	assert.Empty(t, r.stdout.String())
	assert.Zero(t, r.Usage().PrintfHeld)
	assert.Equal(t, 1, r.Usage().PrintfAllocated)
}

func TestFullPrintfBufferDropsWholeRecords(t *testing.T) {
	r := newRig(t, "mi210", "runtime.printf_buffer=64") // room for two records of 20 bytes
	r.ok(r.Launch(r.kernel("print", "say"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 8}}, 1))
	assert.Regexp(t, `^(v:-?\d abcde 1.500000\n){2}$`, r.stdout.String())
}

func TestHostcallPrintf(t *testing.T) {
	r := newRig(t, "mi300x")
	count, got := pinned[int32](r, 1)
	r.ok(r.Launch(r.kernel("hostcall", "say"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 2}}, count))
	r.ok(r.DeviceSynchronize())
	const rest = ": ab    | 2.50|-1099511627776, and enough text to need several packets of seven words\n"
	assert.Equal(t, "lane 0"+rest+"lane 1"+rest, r.stdout.String())
	assert.EqualValues(t, len("lane 0"+rest), got[0])
}

func TestBufferedPrintf(t *testing.T) {
	r := newRig(t, "mi300x")
	format, text := pinned[byte](r, 32)
	copy(text, "at run time: %03d\n")
	r.ok(r.Launch(r.kernel("buffered", "say"), single(nil), format))
	assert.Equal(t, "lane 0: ab    | 2.50\nat run time: 007\n", r.stdout.String())
}

func TestDeviceAssert(t *testing.T) {
	r := newRig(t, "mi300x")
	insist := r.kernel("hostcall", "insist")
	r.ok(r.Launch(insist, single(nil), 41))
	err := r.DeviceSynchronize()
	require.ErrorIs(t, err, hip.ErrAssert)
	assert.ErrorContains(t, err, "insist")
	assert.Contains(t, r.stderr.String(), "value == 42")
	r.ok(r.DeviceReset())
	r.ok(r.Launch(insist, single(nil), 42))
	r.ok(r.DeviceSynchronize())
}

func TestDeviceMalloc(t *testing.T) {
	r := newRig(t, "mi300x")
	out, got := pinned[int32](r, 3)
	r.ok(r.Launch(r.kernel("hostcall", "allocate"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 3}}, out))
	r.ok(r.DeviceSynchronize())
	assert.Equal(t, []int32{1, 2, 3}, got)
}
