package program

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/internal/run/remote"
	"github.com/gfxsim/gfxsim/sim"
)

// OpenDevice gives the process /dev/kfd, and returns the directory that stands for / in sysfs paths.
// The device shares the address space of the built-in runtime, so that a program can use both.
func (p *Process) OpenDevice(faulted func(error)) (device *amdkfd.Device, root string, err error) {
	n := p.node
	process, isLocal := p.Driver.(*driver.Process)
	if !isLocal {
		return nil, "", errors.New("only a program that `gfxsim exec` starts itself, as its only process, can use it")
	}
	n.scheduler.Lock()
	defer n.scheduler.Unlock()
	await := func(over func() bool, until sim.Time, yield bool) error {
		device.Look() // a lone thread runs the node with no decision, and so with no Collect
		return n.scheduler.Await(over, until, yield)
	}
	device, err = amdkfd.Open(n.session.Node, process, amdkfd.Host{
		Await: await, BootTime: p.Table.Origin(unix.CLOCK_BOOTTIME), Numbers: p.Link.Numbers, Unsupported: p.MarkUnsupported, Faulted: faulted,
	})
	if err != nil {
		return nil, "", err
	}
	n.device = device
	n.driver.SetHost(await)
	if root, err = os.MkdirTemp(n.request.Scratch, "sysfs-"); err == nil {
		root, err = filepath.Abs(root)
	}
	if err == nil {
		err = device.WriteSysfs(root)
	}
	return device, root, err
}

// ExpectSpin says that the process is exiting, when AMD's HIP spins until its own thread has seen that.
// It returns whether the watchdog has found that spin. The node is locked in both.
func (p *Process) ExpectSpin() (found func() bool) { return p.node.scheduler.ExpectSpin() }

// nodeServer serves the other processes, and has the device read its doorbells whenever a thread gives up the turn.
type nodeServer struct {
	*remote.Server
	node *sharedNode
}

func (s nodeServer) Collect() {
	s.Server.Collect()
	s.look()
}

// BeforeNode looks again, for the threads that ran without the turn.
func (s nodeServer) BeforeNode() {
	s.Server.BeforeNode()
	s.look()
}

func (s nodeServer) AfterNode(threadIsReady bool) {
	s.Server.AfterNode(threadIsReady)
	if s.node.device != nil && threadIsReady {
		s.node.device.Resume()
	}
}

func (s nodeServer) look() {
	if s.node.device != nil {
		s.node.device.Look()
	}
}
