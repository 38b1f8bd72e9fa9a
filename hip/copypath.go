package hip

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// copying is one copy under way. It chooses the path, and is the staging.Copier of those that need the host.
type copying struct {
	staging.Step // the whole copy
	r            *Runtime
	s            *Stream
	origin       sim.Origin
	mode         callMode
	kind         MemcpyKind

	noCU, forceHost bool
	blits           bool // kernels take the place of DMAs
	begun           bool // a step already follows the stream's earlier work

	open     int // steps that have not ended, and one for the call itself
	span     sim.Span
	hostTime sim.Time // spent on copying and pinning
}

func (c *copying) run() (err error) {
	if err := c.r.spend(c.r.node.Config.Host.CopyCall); err != nil {
		return err
	}
	c.open = 1
	switch from, to := c.Src.Owner, c.Dst.Owner; {
	case from == sim.Host && to == sim.Host:
		c.explain("the CPU copies once the stream has drained")
		if err = c.faultIn(); err == nil {
			err = c.pipeline().Memcpy()
		}
	case c.Src.Pageable() || c.Dst.Pageable():
		err = c.pageable()
	case from == sim.Host || to == sim.Host:
		d := c.r.deviceOf(max(from, to))
		c.blits = c.blitsFor(d)
		err = c.direct(d, "the host memory is pinned")
	case from == to && from != c.s.device.agent && c.r.config.Copy.PeerRule == machine.PeersByTopology:
		err = c.withinOtherDevice()
	default:
		err = c.betweenDevices()
	}
	if err == nil && c.mode == blockingPeer && !c.waits() {
		err = c.holdNullStream(c.r.deviceOf(c.Dst.Owner))
	}
	if err == nil {
		c.end()
	} else if errors.Is(err, staging.ErrFreed) {
		return fail(ErrInvalidValue, "%w", err)
	}
	return err
}

func (c *copying) pipeline() *staging.Pipeline[signal] {
	r := c.r
	return &staging.Pipeline[signal]{Copier: c, Config: &r.config.Staging, Host: &r.node.Config.Host, CPU: r.link.CPU, Space: r.space,
		Dst: c.Dst, Src: c.Src, Box: c.Box}
}

// usesSDMA reports whether the runtime gives copies to the SDMA engines. ROCm avoids those of gfx8 and Kaveri.
func (p *process) usesSDMA() bool {
	target, choice := p.node.Config.GPU.Target, p.config.Copy.SDMA
	return choice == machine.SDMAOn || choice == machine.SDMAAuto && !target.Features().Runtime.AvoidsSDMA
}

// blitsFor reports whether kernels move the copy's data between the host and a device.
func (c *copying) blitsFor(d *device) bool {
	return !c.noCU && (!c.r.usesSDMA() || c.Bytes() <= c.r.config.Copy.BlitUpTo) && c.s.device.see(d, c.Dst, c.Src)
}

func (c *copying) pageable() error {
	r, config, upload := c.r, c.r.config.Staging, c.Src.Pageable()
	config.Strategy = cmp.Or(r.strategy, config.Strategy)
	d := r.deviceOf(max(c.Src.Owner, c.Dst.Owner))
	strategy, err := config.Choose(upload, c.Bytes(), d.config.SharedMemory || r.node.Memory.Links.Reaches(sim.Host, d.agent))
	if err != nil {
		return fail(ErrInvalidValue, "%w", err)
	}
	if c.blits = c.blitsFor(d); c.blits && c.Bytes() <= r.config.Copy.BlitUpTo {
		strategy = staging.Pin
	}
	wait := c.mode != asynchronous || !upload || !config.AsyncUpload || strategy != staging.Staged || d != c.s.device
	if r.debugging(DebugCopy) {
		c.explain("the host memory is pageable, and runtime.staging.strategy=%s gives %s; the call %s", config.Strategy, map[staging.Strategy]string{
			staging.Staged: fmt.Sprintf("staging through %d buffers of %v", config.Buffers, config.Size),
			staging.Pin:    "pinning in place", staging.CPU: "CPU stores through the large BAR",
		}[strategy], map[bool]string{true: "waits for the copy", false: "returns once the buffers are filled"}[wait])
	}
	if wait {
		if err := c.letOthersIn(); err != nil {
			return err
		}
	}
	defer c.warnOfPageable(d)
	switch p := c.pipeline(); {
	case strategy == staging.CPU:
		return p.Memcpy()
	case strategy == staging.Pin:
		return p.PinInPlace()
	case upload:
		return p.Upload(d.uploadPool(c.s), wait)
	default:
		return p.Download(&d.downloads)
	}
}

// SetStagingStrategy changes how the process moves pageable memory from now on, so that
// one run can compare the strategies. The empty one goes back to runtime.staging.strategy.
func (r *Runtime) SetStagingStrategy(s staging.Strategy) error {
	r.lock()
	defer r.unlock()
	switch s {
	case "", staging.BySize, staging.Staged, staging.Pin, staging.CPU:
		r.strategy = s
		return nil
	}
	return fail(ErrInvalidValue, "%q is not a strategy; they are by-size, staged, pin and cpu", s)
}

// letOthersIn waits for the stream before a pipeline starts, if there are other
// threads: the stream may be waiting for one, and a pipeline's own waits keep them out.
func (c *copying) letOthersIn() error {
	if c.r.extraThreads == 0 {
		return nil
	}
	return c.r.drain(c.s)
}

// visible reports whether the stream's device can see both ends, which are device memory.
func (c *copying) visible() bool {
	return c.s.device.see(c.r.deviceOf(c.Src.Owner), c.Src) && c.s.device.see(c.r.deviceOf(c.Dst.Owner), c.Dst)
}

func (c *copying) betweenDevices() error {
	r, policy, n := c.r, &c.r.config.Copy, c.Bytes()
	own, src, dst := c.s.device, r.deviceOf(c.Src.Owner), r.deviceOf(c.Dst.Owner)
	if r.debugging(DebugCopy) {
		r.debugf(DebugCopy, "contexts: stream %s; destination %s; source %s", own.describe(), dst.describe(), src.describe())
	}
	engine := own
	if policy.PeerEngine == machine.SourceEngine {
		engine = src
	}
	switch {
	case c.forceHost || policy.StagePeers && src != dst:
		c.explain("the host copy engine is forced, so it is staged through the host and the call waits")
	case src == own && dst == own:
		c.blits = !c.noCU && (c.mode != asynchronous || n >= policy.LocalSDMABelow || !r.usesSDMA())
		return c.direct(own, "both ends are on the stream's device")
	case !c.visible() || !engine.see(dst, c.Dst):
		c.explain("device %d cannot see both ends (runtime.copy.peer_rule=%s), so it is staged through the host and the call waits", own.index, policy.PeerRule)
	default:
		c.blits = !c.noCU && (n <= max(policy.PeerBlitUpTo, policy.BlitUpTo) || !r.usesSDMA())
		return c.direct(engine, "the stream's device sees both ends")
	}
	if err := c.letOthersIn(); err != nil {
		return err
	}
	return c.pipeline().Peer(&r.peerBuffers)
}

// withinOtherDevice moves a copy to the null stream of the device that holds both its ends, as ROCm does.
func (c *copying) withinOtherDevice() error {
	given := c.s
	null, err := c.r.nullStream(c.r.deviceOf(c.Src.Owner))
	if err == nil {
		err = c.r.followStream(null, given)
	}
	if err != nil {
		return err
	}
	c.s = null
	err = c.betweenDevices()
	c.s = given
	if err != nil {
		return err
	}
	return c.r.followStream(given, null)
}

// holdNullStream makes a device's null stream follow the copy. The host has no such stream, so d may be nil.
func (c *copying) holdNullStream(d *device) error {
	if d == nil || d == c.s.device {
		return nil
	}
	null, err := c.r.nullStream(d)
	if err != nil {
		return err
	}
	return c.r.followStream(null, c.s)
}

// followStream holds a stream's later work until another's earlier work has ended.
func (r *Runtime) followStream(s, other *Stream) error {
	earlier, err := r.dependencies(other)
	if err != nil {
		return err
	}
	return r.holdUntil(s, earlier)
}

// direct makes the whole copy one step, by d's SDMA engine or a blit kernel.
func (c *copying) direct(d *device, why string) error {
	if c.blits {
		c.Path = sim.PathBlit
		c.explain("%s, so a blit kernel on device %d copies", why, c.s.device.index)
	} else {
		c.explain("%s, so SDMA of device %d copies", why, d.index)
	}
	if _, err := c.submit(d, c.Step, signal{}); err != nil {
		return err
	}
	if c.waits() {
		return c.r.drain(c.s)
	}
	if withHost := c.Dst.Owner == sim.Host || c.Src.Owner == sim.Host; withHost && !c.s.device.see(d, c.Dst, c.Src) {
		return c.holdNullStream(d) // ROCm copies on that stream, and Free waits for it
	}
	return nil
}

// submit queues a step. A blit gets no signal: the stream's fence is one.
func (c *copying) submit(d *device, step staging.Step, after signal) (signal, error) {
	r := c.r
	if !c.blits {
		ring, err := d.ring(c.s, step.Src.Owner, step.Dst.Owner)
		if err == nil {
			return c.submitDMA(ring, step, after)
		}
		if !errors.Is(err, driver.ErrNoQueue) || step.Path == sim.PathStaged && c.Src.Owner != sim.Host && c.Dst.Owner != sim.Host || d != c.s.device {
			return signal{}, fail(ErrOutOfMemory, "%w", err)
		}
		c.explain("%v, so a blit kernel copies", err)
		if c.blits = true; step.Path == sim.PathDirect {
			step.Path = sim.PathBlit
		}
	}
	c.open++
	record, name := c.transfer(step), fmt.Sprintf("GPU[%d].CP", c.s.device.agent.GPU())
	err := r.launchBlit(c.s, r.copyBlit(c.s, step), func(span sim.Span) {
		if r.failure == nil { // else a recovery is dropping it
			c.ended(record, name, span)
		}
	})
	if withHost := step.Src.Owner == sim.Host || step.Dst.Owner == sim.Host; err == nil && withHost && !r.usesSDMA() {
		err = r.payBlitResidual(c.s)
	}
	return signal{}, err
}

// payBlitResidual follows a blit that stands for a DMA. Like a DMA it signals its own end, so the host's time overlaps it.
func (r *Runtime) payBlitResidual(s *Stream) error {
	if r.config.Copy.BlitResidual == 0 {
		return nil
	}
	if _, err := r.fence(s); err != nil {
		return err
	}
	return r.spend(r.config.Copy.BlitResidual)
}

func (c *copying) submitDMA(ring *ring, step staging.Step, after signal) (signal, error) {
	waits := []signal{after}
	if !c.begun {
		if err := c.r.awaitSmallCopy(c.s); err != nil {
			return signal{}, err
		}
		earlier, err := c.r.dependencies(c.s)
		if err != nil {
			return signal{}, err
		}
		waits, c.begun = append(waits, earlier...), true
	}
	if from, to := c.Src.Owner, c.Dst.Owner; from != to && from != sim.Host && to != sim.Host {
		c.warnOfPeerDMA(step.Path)
	}
	c.open++
	record := c.transfer(step)
	done, err := c.r.submitDMA(c.s, ring, waits,
		func(packets *sdmapkt.Commands) { packets.CopyBox(step.Dst.Surface, step.Src.Surface, step.Box) },
		func(span sim.Span) { c.ended(record, ring.name, span) })
	if step.Bytes() < c.r.config.Copy.HostWaitBelow {
		c.s.smallCopy = done
	}
	return done, err
}

// awaitSmallCopy spins for a while on the stream's last small DMA. If that ends meanwhile, the next one needs no poll.
func (r *Runtime) awaitSmallCopy(s *Stream) error {
	const longest, look = 10 * sim.Microsecond, 100 * sim.Nanosecond // the first is ROCm's
	for until := r.driver.Now() + longest; !s.smallCopy.done() && r.driver.Now() < until; {
		if err := r.spend(look); err != nil {
			return err
		}
		if s.smallCopy.done() {
			return r.spend(r.node.Config.Host.Wake)
		}
	}
	return nil
}

// Submit and the five methods that follow make a copying a staging.Copier.
func (c *copying) Submit(step staging.Step, after signal) (signal, error) {
	done, err := c.submit(c.r.deviceOf(max(step.Src.Owner, step.Dst.Owner)), step, after)
	if err == nil && c.blits {
		return c.r.fence(c.s)
	}
	return done, err
}

func (c *copying) Wait(s signal) error    { return c.r.wait(s) }
func (c *copying) Now() sim.Time          { return c.r.driver.Now() }
func (c *copying) Spend(d sim.Time) error { return c.r.spend(d) }

func (c *copying) Drain() error {
	err := c.r.drain(c.s)
	if err == nil && c.s.tail.done() && !c.s.unmarked {
		c.s.advance(signal{}) // the CPU writes behind the GPU's caches
	}
	return err
}

func (c *copying) Record(step staging.Step, span sim.Span) {
	c.hostTime += span.Duration()
	c.open++
	c.ended(c.transfer(step), "cpu", span)
}

func (c *copying) transfer(step staging.Step) sim.Transfer {
	return sim.Transfer{Origin: c.origin, Path: step.Path, Buffer: step.Buffer, From: step.Src.Owner, To: step.Dst.Owner, Bytes: step.Bytes()}
}

// ended records a step that is over.
func (c *copying) ended(t sim.Transfer, engine string, span sim.Span) {
	if c.span == (sim.Span{}) {
		c.span = span
	}
	c.span = sim.Span{Start: min(c.span.Start, span.Start), End: max(c.span.End, span.End)}
	if c.r.component.Observed() {
		record := t
		record.Engine, record.Span = engine, span
		c.r.component.Emit(&record)
	}
	c.end()
}

// end records the copy once its call and its last step are both over.
func (c *copying) end() {
	if c.open--; c.open == 0 && c.r.component.Observed() {
		c.r.component.Emit(&sim.Copy{Span: c.span, Origin: c.origin, From: c.Src.Owner, To: c.Dst.Owner, Bytes: c.Bytes()})
	}
}

func (c *copying) explain(format string, args ...any) {
	if !c.r.debugging(DebugCopy) {
		return
	}
	name := func(owner sim.Agent) string {
		if d := c.r.deviceOf(owner); d != nil {
			return fmt.Sprintf("device %d", d.index)
		}
		return "the host"
	}
	c.r.debugf(DebugCopy, "%v from %s to %s on %v: %s", c.Bytes(), name(c.Src.Owner), name(c.Dst.Owner), c.s, fmt.Sprintf(format, args...))
}
