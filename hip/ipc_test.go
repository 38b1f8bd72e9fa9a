package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestSharedMemoryLastsUntilBothLetItGo(t *testing.T) {
	const size, offset = 4 * sim.MiB, 100
	g := newCopyRig(t, "mi210")
	other, err := g.NewProcess()
	g.ok(err)
	own, data := g.on(0, size), noise(256, 1)
	g.ok(g.Memcpy(own+offset, data, 256, hip.MemcpyDefault))
	handle, err := g.IPCGetMemHandle(own + offset)
	g.ok(err)

	_, err = g.IPCOpenMemHandle(handle)
	require.ErrorIs(t, err, hip.ErrInvalidContext)
	_, err = other.IPCOpenMemHandle(hip.IPCHandle{})
	require.ErrorIs(t, err, hip.ErrInvalidValue)
	_, err = other.IPCOpenEventHandle(handle)
	require.ErrorIs(t, err, hip.ErrInvalidValue)
	_, err = g.IPCGetMemHandle(g.pinned(64))
	require.ErrorIs(t, err, hip.ErrInvalidValue)

	theirs, err := other.IPCOpenMemHandle(handle)
	g.ok(err)
	require.Error(t, other.Free(theirs-offset))
	g.ok(g.Free(own))
	got, err := hip.FromDevice[byte](other, theirs, 256)
	g.ok(err)
	assert.Equal(t, []byte(data), got)

	g.ok(other.IPCCloseMemHandle(theirs))
	require.ErrorIs(t, other.IPCCloseMemHandle(theirs), hip.ErrInvalidValue)
	_, err = other.IPCOpenMemHandle(handle)
	require.ErrorIs(t, err, hip.ErrInvalidDevicePointer)
}

// See clr's IPCEvent::enqueueStreamWaitCommand.
func TestTheHostWaitsWithAStreamForASharedEvent(t *testing.T) {
	r := newRig(t, "mi210")
	event, err := r.EventCreate(hip.EventInterprocess | hip.EventDisableTiming)
	r.ok(err)
	busy := r.stream(hip.StreamOptions{})
	r.digitLog().append(busy, 1, longNaps)
	r.ok(r.EventRecord(event, busy))
	r.ok(r.StreamWaitEvent(r.stream(hip.StreamOptions{}), event))
	reached, err := r.EventQuery(event)
	r.ok(err)
	assert.True(t, reached)
}
