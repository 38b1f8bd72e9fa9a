package cp

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// shape is the work-item ids of a workgroup of one size, ready to be copied into its waves.
type shape struct {
	waves []waveShape
}

type waveShape struct {
	ids  []lanes.Reg
	exec lanes.Mask
}

type shapeKey struct {
	size                 [3]uint16
	waveSize, dimensions uint8
}

func (p *Processor) shape(key shapeKey) *shape {
	const maxShapes, idBits = 256, 10
	if s := p.shapes[key]; s != nil {
		return s
	}
	if len(p.shapes) == maxShapes {
		clear(p.shapes)
	}
	x := int(key.size[0])
	y := int(key.size[1])
	size := int(key.waveSize)
	items, packed := x*y*int(key.size[2]), p.gpu.Target.Features().Launch.PackedWorkItemIDs
	registers := int(key.dimensions)
	if packed {
		registers = 1
	}
	s := &shape{waves: make([]waveShape, (items+size-1)/size)}
	for item := range items {
		w, lane := &s.waves[item/size], item%size
		if lane == 0 {
			w.ids = make([]lanes.Reg, registers)
		}
		w.exec |= 1 << lane
		for d, id := range []int{item % x, item / x % y, item / x / y}[:key.dimensions] {
			if packed {
				w.ids[0][lane] |= uint32(id) << (idBits * d)
			} else {
				w.ids[d][lane] = uint32(id)
			}
		}
	}
	p.shapes[key] = s
	return s
}

const (
	maxUserSGPRs = 32 // that the descriptor's field can count; hardware loads 16

	// In the workgroup-info SGPR, above the count of waves.
	firstWave, waveIDShift = 1 << 31, 20

	// The trap temporaries that hold ids from gfx12 on. The dispatch's index is below the wave's number.
	ttmpGroupYZ, ttmpWave, ttmpGroupX = shader.TTMP + 7, shader.TTMP + 8, shader.TTMP + 9
	ttmpWaveShift, ttmpHasYZ          = 25, 1 << 30

	modeDX10Clamp    = 1 << 8
	modeIEEE         = 1 << 9
	modeFP16Overflow = 1 << 23
)

// junk stands for what earlier waves left in the scalar registers.
var junk = slices.Repeat([]uint32{0xbaadf00d}, shader.VCC)

// abi is the initial state that all waves of a launch share.
type abi struct {
	user  [maxUserSGPRs]uint32
	waves int // of a whole workgroup

	scratchBase  memory.VAddr
	scratchBytes sim.Bytes // for each wave
	architected  bool
	stale        []uint32

	idsInTTMPs    bool
	dispatchIndex uint32 // the packet's place in its ring
}

// prepareABI fills in the user SGPRs, and returns when any preloaded arguments have been read.
func (j *job) prepareABI() (sim.Time, error) {
	q := j.queue
	p := j.queue.cp
	k := j.kernel
	a := &j.abi
	features := p.gpu.Target.Features()
	a.user = [maxUserSGPRs]uint32{}
	a.waves = len(j.shapes[0].waves)
	a.architected = features.Scratch.Architected

	a.idsInTTMPs = features.Launch.IDsInTTMPs
	a.dispatchIndex = uint32(j.index & (q.packets - 1))

	if p.config.StaleSGPRs || features.Launch.StaleSGPRs {
		a.stale = junk[:min(k.SGPRs(p.gpu.Target), features.Registers.SGPRs)]
	}

	user := a.user[:0]
	pair := func(enabled bool, v uint64) {
		if enabled {
			user = append(user, uint32(v), uint32(v>>32))
		}
	}
	if k.PrivateSegmentBuffer {
		resource := j.scratchResource()
		user = append(user, resource[:]...)
	}
	pair(k.DispatchPtr, uint64(q.slotAddr(j.index)))
	pair(k.QueuePtr, uint64(q.control))
	pair(k.KernargSegmentPtr, uint64(j.packet.Kernarg))
	pair(k.DispatchID, j.index)
	perItem := uint32(a.scratchBytes) / uint32(k.WaveSize())
	if features.Scratch.Relative { // an offset from a base that hardware holds, and a size
		pair(k.FlatScratchInit, uint64(perItem)<<32)
	} else {
		pair(k.FlatScratchInit, uint64(a.scratchBase))
	}
	if k.PrivateSegmentSizeSGPR {
		user = append(user, perItem)
	}
	if k.PreloadLength == 0 {
		return 0, nil
	}
	n := sim.Bytes(4 * min(k.PreloadLength, maxUserSGPRs-len(user)))
	args, pa, err := q.process.bytes(j.packet.Kernarg.Add(sim.Bytes(4*k.PreloadOffset)), n, false)
	if err != nil {
		return 0, fmt.Errorf("preloading the kernel's arguments: %w", err)
	}
	getWords(a.user[len(user):][:n/4], args)
	return p.system.Read(p.Now(), p.agent, pa, n), nil
}

// launchMode is the MODE register that a kernel's waves start with.
func (k *kernel) launchMode(has *isa.Features) uint32 {
	if has.ALU.FixedMode { // the descriptor's bits for the two mean other things
		return uint32(k.FloatMode) | modeDX10Clamp | flag(k.FP16Overflow, modeFP16Overflow)
	}
	return uint32(k.FloatMode) | flag(k.DX10Clamp, modeDX10Clamp) | flag(k.IEEE, modeIEEE) | flag(k.FP16Overflow, modeFP16Overflow)
}

func flag(on bool, bit uint32) uint32 {
	if on {
		return bit
	}
	return 0
}

// start puts wave i of a new workgroup in its initial state.
func (a *abi) start(k *kernel, g *cu.Workgroup, s *shape, i int, w *shader.Wave) {
	ws := &s.waves[i]
	w.PC, w.Mode = k.start, k.program.Mode
	copy(w.V, ws.ids)
	w.S[shader.Exec], w.S[shader.Exec+1] = uint32(ws.exec), uint32(ws.exec>>32)

	copy(w.S[:], a.stale)
	n := copy(w.S[:k.UserSGPRs], a.user[:])
	if a.idsInTTMPs {
		w.S[ttmpGroupX] = g.ID[0]
		w.S[ttmpGroupYZ] = g.ID[1] | g.ID[2]<<16
		w.S[ttmpWave] = a.dispatchIndex | uint32(i)<<ttmpWaveShift | flag(k.WorkgroupID[1] || k.WorkgroupID[2], ttmpHasYZ)
	}
	for d, enabled := range k.WorkgroupID {
		if enabled && !a.idsInTTMPs {
			w.S[n] = g.ID[d]
			n++
		}
	}
	if k.WorkgroupInfo {
		numbered := k.program.Target.Features().Launch.WaveID
		w.S[n] = flag(i == 0 && !a.idsInTTMPs, firstWave) | flag(numbered, uint32(i)<<waveIDShift) | uint32(len(s.waves))
		n++
	}
	offset := sim.Bytes(g.Tag*a.waves+i) * a.scratchBytes
	switch {
	case a.architected:
		w.Scratch = a.scratchBase.Add(offset)
	case k.PrivateSegment:
		w.Scratch, w.S[n] = a.scratchBase, uint32(offset)
	}
}
