//go:build linux

package amdkfd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/sim"
)

const unmapMemory, describeBuffer, importBuffer, exportBuffer = 0x19, 0x1c, 0x1d, 0x24

func (c *client) available() uint64 { return c.do(availableMemory, 0, gpu)[0] }

func TestAnExportedBufferLastsUntilItsLastUserIsGone(t *testing.T) {
	const size, first, second = 2 << 20, 1 << 33, 1 << 34
	c := open(t)
	_, submit := c.pm4Queue(dataAt)
	before := c.available()
	made := c.do(allocate, first, size, 0, 0, pair(gpu, vram|canWrite))
	bytes := c.mmap(made[3], size)
	fd := c.do(exportBuffer, made[2], 0)[1] >> 32
	c.do(free, made[2])
	assert.Equal(t, []uint64{size, 0, pair(0, gpu), pair(vram, fd)}, c.do(describeBuffer, 0, 0, 0, pair(0, fd)))

	imported := c.do(importBuffer, second, 0, pair(gpu, fd))[1]
	require.NoError(t, unix.Close(int(fd)))
	assert.Equal(t, before-size, c.available())
	c.do(mapMemory, imported, c.put(list, gpu), 1)
	submit(0xc0033700, 5<<8, 8, second>>32, 42) // WRITE_DATA
	require.NoError(t, c.WorkUntil(c.engine.Now()+30*sim.Microsecond))
	assert.EqualValues(t, 42, bytes[8])

	_, errno := c.try(free, imported)
	assert.Equal(t, unix.EBUSY, errno, "while it is mapped")
	c.do(unmapMemory, imported, c.put(list, gpu), 1)
	c.do(free, imported)
	assert.Equal(t, before, c.available())
}

func TestARegistrationCostsItsPinningAndEndsWithItsLastUnlock(t *testing.T) {
	const pages = 64
	c := open(t)
	at, host := c.pages(pages), &c.node.Config.Host
	accessOf := func() uint64 {
		got, errno := c.svm(get, at, pages*page, pair(access, gpu))
		require.Zero(t, errno)
		return got[0] & undefined
	}
	for range 2 {
		start := c.engine.Now()
		_, errno := c.svm(set, at, pages*page, pair(inPlace, gpu))
		require.Zero(t, errno)
		assert.Equal(t, host.Call+host.Pin+pages*host.PinPage, c.engine.Now()-start)
	}
	for _, want := range []uint64{inPlace, noAccess} {
		require.NoError(t, c.Unlocked(amdkfd.Pointer(at+100)))
		assert.Equal(t, want, accessOf())
	}
}
