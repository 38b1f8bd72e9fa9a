package robustness

import (
	"io"
	"os"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/remote"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// FuzzProcesses is the soak with every call on the driver sent through the mailbox, as under `gfxsim exec`.
// Now and then a process is killed in the middle of a wait.
func FuzzProcesses(f *testing.F) {
	addSeeds(f, 3)
	f.Fuzz(func(t *testing.T, seed uint64) {
		var s *soak
		if seed%3 == 2 {
			s = newPagingSoak(t, seed)
		} else {
			s = newSoak(t, seed)
		}
		table := get(turns.NewTable(false))
		defer table.Close()
		run := &mailedRun{soak: s, table: table, driver: driver.New(s.node)}
		run.server = remote.NewServer(table, run)
		s.connect, s.hostMemory, s.keepFree = run.connect, run.mapHostMemory, run.holdAddress
		s.run(soakSteps)
	})
}

// mailedRun is the remote.Run of a soak.
type mailedRun struct {
	*soak
	table  *turns.Table
	driver *driver.Driver
	server *remote.Server
	pids   int // that are in use, as bits
}

func (r *mailedRun) Admit(*turns.Process, remote.Hello) (*driver.Driver, *machine.Node, error) {
	return r.driver, r.node, nil
}
func (*mailedRun) Opened(int, remote.Hello)  {}
func (*mailedRun) Closing(bool)              {}
func (*mailedRun) Session() *session.Session { return nil }
func (*mailedRun) Simulating(bool)           {}
func (r *mailedRun) Blame(err error)         { require.ErrorIs(r.t, err, remote.ErrVanished) }

// mapHostMemory returns words that start anywhere in a page. They are not Go's, since registering them maps other pages in their place.
func (r *mailedRun) mapHostMemory(words int) []uint32 {
	skipped := 4 * r.IntN(1024)
	data := get(unix.Mmap(-1, 0, skipped+4*words, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
	r.t.Cleanup(func() { do(unix.Munmap(data)) })
	return unsafe.Slice((*uint32)(unsafe.Pointer(&data[skipped])), words)
}

// holdAddress maps a page that no GPU knows. Here all tenants are in one OS process, so their
// addresses collide, Linux chooses others, and it gives out a freed one again at once.
func (r *mailedRun) holdAddress(freed hip.Ptr) {
	const size = 4096
	page := get(unix.MmapPtr(-1, 0, unsafe.Add(nil, freed), size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
	r.t.Cleanup(func() { do(unix.MunmapPtr(page, size)) })
}

// pids are the ids of idle threads, which Linux takes for this process's when the server reads its memory.
var pids = sync.OnceValue(func() (ids [3]int) {
	for i := range ids {
		started := make(chan int)
		go func() {
			runtime.LockOSThread()
			started <- unix.Gettid()
			select {}
		}()
		ids[i] = <-started
	}
	return ids
})

func (r *mailedRun) connect(p *tenant) {
	free := 0
	for r.pids&(1<<free) != 0 {
		free++
	}
	r.pids |= 1 << free
	m := &mailer{mailedRun: r, tenant: p, process: &turns.Process{Pid: pids()[free]}}
	client := get(remote.JoinAs(m.process.Pid, r.table, m, remote.Hello{Command: []string{"tenant"}}))
	standIn := get(machine.New(r.node.Whole, machine.Options{}))
	link := client.Link(standIn)
	p.Runtime = get(hip.New(standIn, hip.Options{Link: link, Native: true, Log: io.Discard}))
	p.exit = func() {
		if !m.ended {
			client.Leave()
			m.end()
		}
		_, _, space := link.Driver.Open()
		space.Close() // as Linux would at the process's end
		standIn.Close()
		r.pids &^= 1 << free
	}
	m.mortal = true
}

// mailer stands in for the scheduler, for one process. It serves each request at once, and runs the node if that waits.
type mailer struct {
	*mailedRun
	tenant        *tenant
	process       *turns.Process
	mortal, ended bool

	over  func() bool
	until sim.Time
	then  func(error)
}

func (m *mailer) IsOver() bool   { return m.ended }
func (m *mailer) Now() sim.Time  { return m.node.Engine.Now() }
func (m *mailer) Scheduler() int { return os.Getpid() }

func (m *mailer) Await(over func() bool, until sim.Time, _ bool, then func(error)) {
	m.over, m.until, m.then = over, until, then
}

func (m *mailer) Request() error {
	m.server.ServeFor(m.process, m)
	for m.then != nil {
		if m.mortal && m.oneIn(1000) {
			m.note("process %d: killed", m.tenant.id)
			m.tenant.killed = true
			m.end()
			return turns.ErrOver
		}
		m.server.BeforeNode()
		err := m.node.Engine.RunUntilOr(m.over, m.until)
		m.server.AfterNode(true)
		then := m.then
		m.then = nil
		then(err)
	}
	return nil
}

func (m *mailer) end() {
	m.ended = true
	m.server.Collect()
	m.server.Ended(m.process)
}
