package shader

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// memModel is an oracle that shares nothing with the product. It reads a target's own
// mnemonic as the manuals explain it, and moves one byte of one lane at a time.
type memModel struct {
	target       isa.Target
	family       string
	words        []string
	load, store  bool
	atomic       string
	bytes        int
	number       byte // 'u', 'i' or 'f'
	half, high   bool // d16, and its upper half
	components   int  // of a format
	parts, scale int  // DS addresses, and the unit of their offsets
}

var (
	memFamilyPattern = regexp.MustCompile(`^(s_buffer|s_scratch|[a-z]+)_(.*)`)
	memTypePattern   = regexp.MustCompile(`^(bf|[uibf])(\d+)$`)
	memAtomicPattern = regexp.MustCompile(`^([suf]?)(min|max|cmpswap|cmpst|cmpstore|add|[rc]?sub|and|x?or|mskor|inc|dec|wrap|condxchg32)$`)
)

func newMemModel(target isa.Target, mnemonic string) *memModel {
	match := memFamilyPattern.FindStringSubmatch(mnemonic)
	m := &memModel{target: target, family: match[1], words: strings.Split(match[2], "_"), bytes: 4, number: 'u', parts: 1, scale: 1}
	for _, word := range m.words {
		if verb, ok := strings.CutSuffix(word, "st64"); ok || word == "stride64" {
			word, m.scale = verb, 64
		}
		if slices.Contains([]string{"read2", "write2", "wrxchg2", "2addr"}, word) {
			word, m.parts = strings.TrimSuffix(word, "2"), 2
		}
		m.read(word)
	}
	if m.has("pk") {
		m.bytes = 4
	}
	switch {
	case m.has("cond"):
		m.atomic = "condsub"
	case m.has("clamp"):
		m.atomic = "csub"
	}
	if m.has("write") && m.has("src2") {
		m.store, m.atomic = false, "swap"
	}
	if m.components != 0 {
		m.bytes = 4 * m.components
		if m.half {
			m.bytes /= 2
		}
	}
	return m
}

func (m *memModel) read(word string) {
	kind, atomic := memTypePattern.FindStringSubmatch(word), memAtomicPattern.FindStringSubmatch(word)
	switch {
	case word == "load", word == "read":
		m.load = true
	case word == "store", word == "write":
		m.store = true
	case word == "swap", word == "wrxchg", word == "storexchg":
		m.atomic = "swap"
	case word == "d16":
		m.half = true
	case word == "hi":
		m.high = true
	case word == "x2":
		m.bytes = 8
	case strings.HasPrefix("xyzw", word) && word != "":
		m.components = len(word)
	case strings.HasPrefix(word, "dwordx"):
		n, _ := strconv.Atoi(word[6:])
		m.bytes = 4 * n
	case strings.HasSuffix(word, "byte"), strings.HasSuffix(word, "short"):
		if m.bytes = 1; strings.HasSuffix(word, "short") {
			m.bytes = 2
		}
		if word == "sbyte" || word == "sshort" {
			m.number = 'i'
		}
	case kind != nil:
		n, _ := strconv.Atoi(kind[2])
		m.bytes, m.number = n/8, map[string]byte{"u": 'u', "b": 'u', "i": 'i', "f": 'f', "bf": 'f'}[kind[1]]
	case atomic != nil:
		m.atomic, m.number = atomic[2], map[string]byte{"": 'u', "u": 'u', "s": 'i', "f": 'f'}[atomic[1]]
	}
}

func (m *memModel) has(word string) bool { return slices.Contains(m.words, word) }

func (m *memModel) scalar() bool { return m.family[0] == 's' && m.family != "scratch" }

// twoOperands reports whether an atomic has a second operand.
func (m *memModel) twoOperands() bool {
	return strings.HasPrefix(m.atomic, "cmp") || m.atomic == "mskor" || m.atomic == "wrap"
}

// registers returns how many hold one value.
func (m *memModel) registers() int {
	if m.components != 0 && m.target == isa.GFX803 {
		return m.components
	}
	return (m.bytes + 3) / 4
}

func memRange(file string, first, n int) string {
	return fmt.Sprintf("%s[%d:%d]", file, first, first+n-1)
}

// toRegisters returns the registers of a lane after it loads data.
func (m *memModel) toRegisters(old []uint32, data []byte) []uint32 {
	image, _ := binary.Append(nil, binary.LittleEndian, old)
	extended := slices.Clone(data)
	for len(extended) < 2 || len(extended) < 4 && !m.half {
		if m.number == 'i' && data[len(data)-1] >= 0x80 {
			extended = append(extended, 0xff)
		} else {
			extended = append(extended, 0)
		}
	}
	switch {
	case m.half && m.target == isa.GFX803:
		for i := range m.components {
			copy(image[4*i:], []byte{data[2*i], data[2*i+1], 0, 0})
		}
	case m.high:
		copy(image[2:], extended)
	default:
		copy(image, extended)
	}
	result := make([]uint32, len(old))
	_, _ = binary.Decode(image, binary.LittleEndian, result)
	return result
}

// fromRegisters returns what a lane stores.
func (m *memModel) fromRegisters(registers []uint32) []byte {
	var image []byte
	for _, r := range registers {
		if image = binary.LittleEndian.AppendUint32(image, r); m.half && m.target == isa.GFX803 {
			image = image[:len(image)-2]
		}
	}
	if m.high {
		image = image[2:]
	}
	return image[:m.bytes]
}

// combine is an atomic's pseudocode. Floats must be normal.
func (m *memModel) combine(old, data, data2 uint64) uint64 {
	less := func(a, b uint64) bool {
		switch {
		case m.number == 'f' && m.bytes == 4:
			return math.Float32frombits(uint32(a)) < math.Float32frombits(uint32(b))
		case m.number == 'f':
			return math.Float64frombits(a) < math.Float64frombits(b)
		case m.number == 'i' && m.bytes == 4:
			return int32(a) < int32(b)
		case m.number == 'i':
			return int64(a) < int64(b)
		}
		return a < b
	}
	pick := func(condition bool, yes, no uint64) uint64 { return map[bool]uint64{true: yes, false: no}[condition] }
	switch m.atomic {
	case "add":
		return m.sum(old, data)
	case "condxchg32":
		return pick(data>>31&1 == 1, data&0x7fffffff, old&0xffffffff) | pick(data>>63 == 1, data>>32&0x7fffffff, old>>32)<<32
	}
	return map[string]uint64{
		"swap": data, "sub": old - data, "rsub": data - old, "csub": pick(old < data, 0, old-data),
		"condsub": pick(old < data, old, old-data),
		"min":     pick(less(data, old), data, old), "max": pick(less(old, data), data, old),
		"and": old & data, "or": old | data, "xor": old ^ data, "mskor": old&^data | data2,
		"inc": pick(old >= data, 0, old+1), "dec": pick(old == 0 || old > data, data, old-1),
		"cmpswap": pick(old == data2, data, old), "cmpstore": pick(old == data2, data, old), "cmpst": pick(old == data, data2, old),
		"wrap": pick(old >= data, old-data, old+data2),
	}[m.atomic]
}

func (m *memModel) sum(a, b uint64) (result uint64) {
	switch {
	case m.has("pk"):
		for shift := 0; shift < 32; shift += 16 {
			x, y := uint16(a>>shift), uint16(b>>shift)
			if m.has("f16") {
				result |= uint64(float16.Fromfloat32(float16.Frombits(x).Float32()+float16.Frombits(y).Float32())) << shift
				continue
			}
			fraction, exponent := math.Frexp(float64(math.Float32frombits(uint32(x)<<16)) + float64(math.Float32frombits(uint32(y)<<16)))
			result |= uint64(math.Float32bits(float32(math.Ldexp(math.RoundToEven(fraction*256), exponent-8)))>>16) << shift
		}
		return result
	case m.number != 'f':
		return a + b
	case m.bytes == 4:
		return uint64(math.Float32bits(math.Float32frombits(uint32(a)) + math.Float32frombits(uint32(b))))
	}
	return math.Float64bits(math.Float64frombits(a) + math.Float64frombits(b))
}
