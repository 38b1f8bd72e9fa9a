package hip

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/driver"
)

// Masks come in two units. The driver's and ROCr's have a bit for each CU. HIP's have one for each
// multiprocessor, which on RDNA is a workgroup processor of two CUs.

const maskWordBits = 32

// CUMasks restricts all the queues of a process.
type CUMasks struct {
	// Global is ROC_GLOBAL_CU_MASK: a bit for each multiprocessor, on every device.
	Global []uint32
	// ByGPU is HSA_CU_MASK: a bit for each CU, by the GPU's number in the node.
	ByGPU map[int][]uint32
}

func hasBit(mask []uint32, i int) bool {
	return i/maskWordBits < len(mask) && mask[i/maskWordBits]>>(i%maskWordBits)&1 != 0
}

// maskWhere returns a mask of n bits, with those set that pass a test.
func maskWhere(n int, test func(bit int) bool) []uint32 {
	mask := make([]uint32, (n+maskWordBits-1)/maskWordBits)
	for i := range n {
		if test(i) {
			mask[i/maskWordBits] |= 1 << (i % maskWordBits)
		}
	}
	return mask
}

func countBits(mask []uint32) (n int) {
	for _, word := range mask {
		n += bits.OnesCount32(word)
	}
	return n
}

func (d *device) cusPerUnit() int { return d.config.TotalCUs() / d.units() }

// globalMask returns ROC_GLOBAL_CU_MASK, or nil where ROCm ignores it: if it has no bit set, or one for every CU.
func (d *device) globalMask() []uint32 {
	global := d.process.options.CUMasks.Global
	if global == nil {
		return nil
	}
	mask := maskWhere(d.config.TotalCUs(), func(i int) bool { return hasBit(global, i) })
	if n := countBits(mask); n == 0 || n == d.config.TotalCUs() {
		return nil
	}
	return mask
}

// multiprocessors returns the count that programs see. Under a global mask ROCm counts its bits as CUs, even on RDNA.
func (d *device) multiprocessors() int {
	if global := d.globalMask(); global != nil {
		return max(countBits(global)/d.cusPerUnit(), 1)
	}
	return d.units()
}

// runtimeMask returns the CUs that HIP gives a stream: those in both its own mask and the global one or, if there are none, the global one's.
func (d *device) runtimeMask(o *StreamOptions) []uint32 {
	cus := d.config.TotalCUs()
	perUnit := d.cusPerUnit()
	global := d.globalMask()
	inGlobal := func(cu int) bool { return global == nil || hasBit(global, cu/perUnit) }
	mask := maskWhere(cus, func(cu int) bool {
		return inGlobal(cu) && (len(o.CUMask) == 0 || hasBit(o.CUMask, cu)) &&
			(len(o.MultiprocessorMask) == 0 || hasBit(o.MultiprocessorMask, cu/perUnit))
	})
	if global != nil && countBits(mask) == 0 {
		return maskWhere(cus, inGlobal)
	}
	return mask
}

// queueMask returns the mask of a stream's hardware queue, and how many multiprocessors that enables.
func (d *device) queueMask(o *StreamOptions) (mask driver.CUMask, units int) {
	masks := &d.process.options.CUMasks
	allowed := masks.ByGPU[d.agent.GPU()]
	if len(o.CUMask) == 0 && len(o.MultiprocessorMask) == 0 && masks.Global == nil && allowed == nil {
		return nil, d.units()
	}
	own := d.runtimeMask(o)
	mask = maskWhere(d.config.TotalCUs(), func(cu int) bool { return hasBit(own, cu) && (allowed == nil || hasBit(allowed, cu)) })
	if countBits(mask) == 0 {
		return nil, 0
	}
	return mask, d.unitsIn(mask)
}

// multiprocessorsOf converts a mask of CUs. An empty one enables all.
func (d *device) multiprocessorsOf(cus []uint32) []uint32 {
	all, perUnit := countBits(cus) == 0, d.cusPerUnit()
	return maskWhere(d.units(), func(i int) bool { return all || hasBit(cus, i*perUnit) || hasBit(cus, (i+1)*perUnit-1) })
}

func (d *device) unitsIn(cus []uint32) int { return countBits(d.multiprocessorsOf(cus)) }

// StreamMultiprocessorMask returns the multiprocessors that a stream may use, as hipExtStreamGetCUMask does.
// Like ROCm's, it knows nothing of HSA_CU_MASK or QueueSetCUMask, and gives all for a mask that enables none.
func (r *Runtime) StreamMultiprocessorMask(s *Stream) (mask []uint32, err error) {
	err = r.onStream("hipExtStreamGetCUMask", s, func(s *Stream) error {
		mask = s.device.multiprocessorsOf(s.device.runtimeMask(&s.options))
		// A program makes room for the multiprocessors that it sees, which a global mask makes fewer.
		for mask[len(mask)-1] == 0 && (len(mask)-1)*maskWordBits >= s.device.multiprocessors() {
			mask = mask[:len(mask)-1]
		}
		return nil
	})
	return mask, err
}

// readCUMasks reads ROC_GLOBAL_CU_MASK and HSA_CU_MASK. The second numbers the GPUs within visible, ROCr's list, if there is one.
func readCUMasks(read func(name string) string, visible []int) (m CUMasks, err error) {
	if text := read("ROC_GLOBAL_CU_MASK"); text != "" {
		var ok bool
		if m.Global, ok = parseHexMask(strings.TrimPrefix(strings.ToLower(text), "0x")); !ok {
			return m, fmt.Errorf("ROC_GLOBAL_CU_MASK is %q, but must be hexadecimal, such as 0xffff", text)
		}
	}
	text := read("HSA_CU_MASK")
	for set := range strings.SplitSeq(strings.ToLower(strings.Join(strings.Fields(text), "")), ";") {
		if set != "" && !m.addSet(set, visible) {
			return m, fmt.Errorf("HSA_CU_MASK is %q, but must give GPUs, each once, and their CUs, such as 0,2:0-15,32-47;1:0xffff", text)
		}
	}
	return m, nil
}

// addSet takes one part of HSA_CU_MASK, such as 0,2:0-15.
func (m *CUMasks) addSet(set string, visible []int) bool {
	gpuList, cuList, _ := strings.Cut(set, ":")
	gpus, gpusOK := parseListMask(gpuList)
	cus, cusOK := parseListMask(cuList)
	if digits, isHex := strings.CutPrefix(cuList, "0x"); isHex {
		cus, cusOK = parseHexMask(digits)
	}
	if !gpusOK || !cusOK || countBits(cus) == 0 {
		return false
	}
	if m.ByGPU == nil {
		m.ByGPU = map[int][]uint32{}
	}
	for n := range len(gpus) * maskWordBits {
		if !hasBit(gpus, n) || visible != nil && n >= len(visible) {
			continue
		}
		gpu := n
		if visible != nil {
			gpu = visible[n]
		}
		if m.ByGPU[gpu] != nil {
			return false
		}
		m.ByGPU[gpu] = cus
	}
	return true
}

func parseHexMask(digits string) (mask []uint32, ok bool) {
	const digitsPerWord = maskWordBits / 4
	for end := len(digits); end > 0; end -= digitsPerWord {
		word, err := strconv.ParseUint(digits[max(end-digitsPerWord, 0):end], 16, maskWordBits)
		if err != nil {
			return nil, false
		}
		mask = append(mask, uint32(word))
	}
	return mask, mask != nil
}

// parseListMask reads numbers and ranges, such as 0,2-4.
func parseListMask(list string) (mask []uint32, ok bool) {
	const numberBits = 16
	type span struct{ first, last int }
	var spans []span
	size := 0
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, numberBits)
		last, lastErr := strconv.ParseUint(to, 10, numberBits)
		if cmp.Or(firstErr, lastErr) != nil || last < first {
			return nil, false
		}
		spans = append(spans, span{int(first), int(last)})
		size = max(size, int(last)+1)
	}
	return maskWhere(size, func(i int) bool {
		return slices.ContainsFunc(spans, func(s span) bool { return s.first <= i && i <= s.last })
	}), true
}
