//go:build linux

package remote

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Memory that a program pins is its own, and so not all of it can be mapped from the node's file:
// the pages at its ends hold other things too. The server keeps a copy of those parts.
// For the length of one DMA it copies them once each way, and for registered memory whenever the node has run or is about to.

// copiedPart is part of a pinned region.
type copiedPart struct {
	region *vm.Region
	host   memory.VAddr // of the part, in the program's process
	ours   []byte
	agreed []byte // what both held when they were last made equal; nil for one DMA
}

type processCopy func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (c *client) move(how processCopy, data []byte, host memory.VAddr) error {
	for len(data) > 0 {
		local := unix.Iovec{Base: &data[0]}
		local.SetLen(len(data))
		n, err := how(c.pid, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(host), Len: len(data)}}, 0)
		if err != nil {
			return fmt.Errorf("the node cannot reach the program's memory at %v: %w", host, err)
		}
		data, host = data[n:], host+memory.VAddr(n)
	}
	return nil
}

func (c *client) pin(r *vm.Region, p *vm.Placement) error {
	if err := c.move(unix.ProcessVMReadv, r.Data, p.Host); err != nil {
		return err
	}
	for _, span := range [][2]sim.Bytes{{0, p.SharedFrom}, {p.SharedTo, p.Size}} {
		part := copiedPart{region: r, host: p.Host.Add(span[0]), ours: r.Data[span[0]:span[1]]}
		if p.How == vm.Native {
			part.agreed = slices.Clone(part.ours)
		}
		if len(part.ours) > 0 {
			c.copies = append(c.copies, part)
		}
	}
	return nil
}

// unpin has nothing to give back for registered memory, which was made equal when the node last ran.
func (c *client) unpin(r *vm.Region) (err error) {
	c.copies = slices.DeleteFunc(c.copies, func(part copiedPart) bool {
		if part.region == r && part.agreed == nil && !r.ReadOnly {
			err = c.move(unix.ProcessVMWritev, part.ours, part.host)
		}
		return part.region == r
	})
	return err
}

// fetchCopies takes the program's bytes, before the node runs. It may have freed them, which is its own affair.
func (c *client) fetchCopies() {
	for _, part := range c.copies {
		if part.agreed == nil {
			continue
		}
		if c.move(unix.ProcessVMReadv, part.agreed, part.host) == nil {
			copy(part.ours, part.agreed)
		}
	}
}

// returnCopies gives the program the bytes that the GPUs have changed.
func (c *client) returnCopies() {
	for _, part := range c.copies {
		if part.agreed == nil || bytes.Equal(part.ours, part.agreed) {
			continue
		}
		from, to := 0, len(part.ours)
		for part.ours[from] == part.agreed[from] {
			from++
		}
		for part.ours[to-1] == part.agreed[to-1] {
			to--
		}
		_ = c.move(unix.ProcessVMWritev, part.ours[from:to], part.host+memory.VAddr(from)) // see fetchCopies
		copy(part.agreed[from:to], part.ours[from:to])
	}
}
