//go:build linux

package check_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// reader is a host that submits work which writes the first items of a buffer, and reads the buffer.
type reader struct {
	*rig
	stream *hip.Stream
	byCopy bool
	pinned hip.Ptr
	view   []int32
}

func (r *reader) allocate(n int) {
	r.pinned = must(r.HostMalloc(hip.SizeOf[int32](n), 0))
	r.view = must(hip.Slice[int32](r.Runtime, r.pinned, n))
}

func (r *reader) submit() {
	if r.byCopy {
		r.ok(r.MemcpyAsync(r.pinned, r.in, size, hip.MemcpyDefault, r.stream))
	} else {
		r.launch("copy", r.stream, r.pinned, r.in)
	}
}

func (r *reader) read()        { atomic.LoadInt32(&r.view[7]) }
func (r *reader) ok(err error) { require.NoError(r, err) }

var hostLoads = map[string]struct {
	races bool
	run   func(*reader)
}{
	"without waiting": {true, func(r *reader) { r.submit(); r.read() }},
	"after waiting for another stream": {true, func(r *reader) {
		other := must(r.StreamCreate(hip.StreamOptions{}))
		r.submit()
		r.ok(r.StreamSynchronize(other))
		r.read()
	}},
	"before submitting": {false, func(r *reader) { r.read(); r.submit() }},
	"after waiting":     {false, func(r *reader) { r.submit(); r.ok(r.StreamSynchronize(r.stream)); r.read() }},
	"just past the result": {false, func(r *reader) {
		r.allocate(items + 1)
		r.submit()
		atomic.LoadInt32(&r.view[items])
	}},
	"in a later callback":    {false, func(r *reader) { r.submit(); r.ok(r.LaunchHostFunc(r.stream, r.read)) }},
	"in an earlier callback": {false, func(r *reader) { r.ok(r.LaunchHostFunc(r.stream, r.read)); r.submit() }},
	"before letting it go on": {false, func(r *reader) {
		r.ok(r.StreamWaitValue(r.stream, r.zero, 4, hip.Equal, 1, 1))
		other := must(r.StreamCreate(hip.StreamOptions{}))
		r.submit()
		r.read()
		r.ok(r.StreamWriteValue(other, r.zero, 4, 1))
	}},
	"while polling for the result": {false, func(r *reader) {
		r.submit()
		for atomic.LoadInt32(&r.view[7]) == 0 {
			r.ok(r.Sleep(sim.Microsecond))
		}
	}},
}

func TestTheHostRacesIfItReadsAResultTooSoon(t *testing.T) {
	for name, c := range hostLoads {
		for _, byCopy := range []bool{false, true} {
			for _, functional := range []bool{false, true} {
				t.Run(fmt.Sprint(name, "/copy=", byCopy, "/functional=", functional), func(t *testing.T) {
					r := &reader{rig: newRig(t, "mi210", machine.Options{Functional: functional}), byCopy: byCopy}
					r.stream = must(r.StreamCreate(hip.StreamOptions{}))
					r.allocate(items)
					c.run(r)
					if found := r.findingsOf(""); !c.races {
						assert.Empty(t, found)
					} else if assert.Len(t, found, 1) {
						assert.Equal(t, "global-race", found[0].Kind)
						assert.Contains(t, found[0].Text, "which the host has read or written")
					}
				})
			}
		}
	}
}
