package shader

import (
	"math"

	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// numberFormat is how a channel's bits are read. The values are those of the nfmt field.
type numberFormat uint8

const (
	numberUnorm numberFormat = iota
	numberSnorm
	numberUscaled
	numberSscaled
	numberUint
	numberSint
	_
	numberFloat
)

func (n numberFormat) signed() bool  { return n == numberSnorm || n == numberSscaled || n == numberSint }
func (n numberFormat) integer() bool { return n == numberUint || n == numberSint }

// channelBits has, by dfmt, the width of each channel from the lowest up.
var channelBits = [16][4]uint8{
	{}, {8}, {16}, {8, 8}, {32}, {16, 16}, {11, 11, 10}, {10, 11, 11}, {2, 10, 10, 10}, {10, 10, 10, 2},
	{8, 8, 8, 8}, {32, 32}, {16, 16, 16, 16}, {32, 32, 32}, {32, 32, 32, 32},
}

// What a component selects, besides zero.
const selectOne, selectRed = 1, 4

// bufferFormat is how a formatted access converts between channels in memory and components in registers.
type bufferFormat struct {
	bits    [4]uint8
	number  numberFormat
	selects [4]uint8
}

func instructionFormat(t isa.Target, code uint8) bufferFormat {
	data, number := t.SplitBufferFormat(code)
	return bufferFormat{channelBits[data], numberFormat(number), [4]uint8{4, 5, 6, 7}}
}

func descriptorFormat(t isa.Target, code uint8, selects uint32) bufferFormat {
	f := instructionFormat(t, code)
	for i := range f.selects {
		f.selects[i] = uint8(selects >> (3 * i) & 7)
	}
	return f
}

func (f *bufferFormat) size() uint8 { return (f.bits[0] + f.bits[1] + f.bits[2] + f.bits[3]) / 8 }

// packsHalves reports whether a register holds two components, which gfx803's d16 does not do.
func (m *memInst) packsHalves() bool { return m.d16 && !m.has.Buffer.UnpackedD16 }

// decode turns raw registers into an instruction's results, in place.
func (f *bufferFormat) decode(raw []lanes.Reg, m *memInst, mask lanes.Mask) {
	for ; mask != 0; mask &= mask - 1 {
		l := firstLane(mask)
		var choices [8]uint32
		choices[selectOne] = 1
		if !f.number.integer() {
			choices[selectOne] = floatComponent(1, m.d16)
		}
		at := uint8(0)
		for c, width := range f.bits {
			if width != 0 {
				choices[selectRed+c] = f.number.widen(raw[at/32][l]>>(at%32)&(1<<width-1), width, m.d16)
				at += width
			}
		}
		for i := range m.components {
			switch v := choices[f.selects[i]]; {
			case !m.packsHalves():
				raw[i][l] = v
			case i%2 == 0:
				raw[i/2][l] = v
			default:
				raw[i/2][l] |= v << 16
			}
		}
	}
}

// encode turns an instruction's data into raw registers. A channel that no component selects is zero.
func (f *bufferFormat) encode(raw []lanes.Reg, m *memInst, data []lanes.Reg, mask lanes.Mask) {
	for ; mask != 0; mask &= mask - 1 {
		l := firstLane(mask)
		var choices [8]uint32
		for i := range m.components {
			if m.packsHalves() {
				choices[f.selects[i]] = data[i/2][l] >> (16*(i%2) + m.field.Right)
			} else {
				choices[f.selects[i]] = data[i][l]
			}
		}
		var element [4]uint32
		at := uint8(0)
		for c, width := range f.bits {
			if width != 0 {
				element[at/32] |= f.number.narrow(choices[selectRed+c], width, m.d16) & (1<<width - 1) << (at % 32)
				at += width
			}
		}
		for i, dword := range element {
			raw[i][l] = dword
		}
	}
}

func floatComponent(x float32, half bool) uint32 {
	if half {
		return uint32(float16.Fromfloat32(x))
	}
	return math.Float32bits(x)
}

// halfTowardZero is how a buffer turns 32-bit floats into 16-bit ones.
func halfTowardZero(x float32) uint32 {
	h := float16.Fromfloat32(x)
	if math.Abs(float64(h.Float32())) > math.Abs(float64(x)) {
		h--
	}
	return uint32(h)
}

// limits returns the range of a channel's integers.
func (n numberFormat) limits(width uint8) (low, high int64) {
	if n.signed() {
		return -1 << (width - 1), 1<<(width-1) - 1
	}
	return 0, 1<<width - 1
}

// widen converts a channel to a component of 32 bits, or of 16 if half.
func (n numberFormat) widen(channel uint32, width uint8, half bool) uint32 {
	value := int64(channel)
	if n.signed() {
		value = value << (64 - width) >> (64 - width)
	}
	_, high := n.limits(width)
	switch {
	case n.integer() && half:
		return uint32(uint16(value))
	case n == numberUnorm, n == numberSnorm:
		return floatComponent(float32(max(float64(value)/float64(high), -1)), half)
	case n == numberUscaled, n == numberSscaled:
		return floatComponent(float32(value), half)
	case n != numberFloat, width < 10:
		return uint32(value)
	case width == 32 && half:
		return halfTowardZero(math.Float32frombits(channel))
	case width == 32:
		return channel
	case width < 16: // a half with no sign and a shorter fraction
		channel <<= 15 - width
	}
	return floatComponent(float16.Float16(channel).Float32(), half)
}

// narrow is the reverse of widen. It saturates what does not fit.
func (n numberFormat) narrow(component uint32, width uint8, half bool) uint32 {
	low, high := n.limits(width)
	x, integer := math.Float32frombits(component), int64(component)
	switch {
	case half && n.signed():
		integer = int64(int16(component))
	case half:
		integer = int64(uint16(component))
	case n.signed():
		integer = int64(int32(component))
	}
	if half {
		x = float16.Float16(component).Float32()
	}
	switch {
	case n.integer():
		return uint32(min(max(integer, low), high))
	case n == numberFloat && width == 32 && !half:
		return component
	case n == numberFloat && width == 32:
		return math.Float32bits(x)
	case n == numberFloat && width == 16:
		return halfTowardZero(x)
	case n == numberFloat && width >= 10:
		if x < 0 {
			return 0
		}
		return halfTowardZero(x) & 0x7fff >> (15 - width)
	case x != x:
		return 0
	case n == numberUnorm, n == numberSnorm:
		return uint32(int64(math.RoundToEven(min(max(float64(x), float64(max(low, -1))), 1) * float64(high))))
	}
	return uint32(int64(min(max(float64(x), float64(low)), float64(high))))
}
