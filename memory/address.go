package memory

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// VAddr is an address in a process's address space.
type VAddr uint64

// Add returns the address n bytes on.
func (a VAddr) Add(n sim.Bytes) VAddr { return a + VAddr(n) }

func (a VAddr) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// PAddr is a simulated physical address. Its top bits name the agent whose memory holds it.
// Timing depends on physical addresses alone.
type PAddr uint64

// HomeShift is where in a PAddr its agent's number begins.
const HomeShift = 42

// Home returns the agent whose memory holds the address.
func (a PAddr) Home() sim.Agent { return sim.Agent(a >> HomeShift) }

// PageSize is the granule of allocation and protection.
const PageSize = 4 * sim.KiB

// Flat addresses whose upper half is one of these reach LDS or scratch instead of memory.
const (
	SharedAperture  VAddr = 1 << 48
	PrivateAperture VAddr = 2 << 48
)

// Scope is how far an access or a fence must be coherent. The values are AQL's.
type Scope uint8

// The scopes.
const (
	ScopeNone   Scope = iota // within a workgroup: any cache may serve it
	ScopeAgent               // within the GPU
	ScopeSystem              // within the node
)

// ErrOutOfMemory is wrapped by every failure to allocate.
var ErrOutOfMemory = errors.New("out of memory")
