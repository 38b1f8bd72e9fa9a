package isa

import (
	"fmt"
	"strings"
)

// immediateText prints an operand that is a number or a set of bit fields.
func (t Target) immediateText(s syntax, v uint32) string {
	switch s {
	case asOptional:
		if v == 0 {
			return ""
		}
	case asSmall:
		if v > 64 {
			return fmt.Sprintf("%#x", v)
		}
	case asVersion:
		return versionText(v)
	case asHex:
		return fmt.Sprintf("%#x", v)
	case asWaitcnt:
		vm, exp, lgkm := t.waitcntFields(v)
		largest := t.largestCounts()
		return countersText([]counter{{"vmcnt", vm, largest[0]}, {"expcnt", exp, largest[1]}, {"lgkmcnt", lgkm, largest[2]}})
	case asDepctr:
		return depctrText(v)
	case asDelay:
		return delayText(v)
	case asHWReg:
		return t.hwRegText(v)
	case asMessage:
		return t.messageText(v)
	case asGPRIndex:
		return gprIndexText(v)
	case asAttr:
		return fmt.Sprintf("attr%d.%c", v&63, "xyzw"[v>>6&3])
	case asSlot:
		if v < 3 {
			return [...]string{"p10", "p20", "p0"}[v]
		}
		return fmt.Sprint("invalid_param_", v)
	}
	return fmt.Sprint(v)
}

type counter struct {
	name           string
	value, largest uint32
}

// countersText prints the counters that are waited on, or all if none is.
func countersText(counters []counter) string {
	var all, waited []string
	for _, c := range counters {
		text := fmt.Sprintf("%s(%d)", c.name, c.value)
		all = append(all, text)
		if c.value != c.largest {
			waited = append(waited, text)
		}
	}
	if waited == nil {
		waited = all
	}
	return strings.Join(waited, " ")
}

func depctrText(v uint32) string {
	const unassigned = 0x60
	if v&unassigned != 0 {
		return fmt.Sprintf("%#x", v)
	}
	return countersText([]counter{{"depctr_hold_cnt", v >> 7 & 1, 1}, {"depctr_sa_sdst", v & 1, 1},
		{"depctr_va_vdst", v >> 12, 15}, {"depctr_va_sdst", v >> 9 & 7, 7}, {"depctr_va_ssrc", v >> 8 & 1, 1},
		{"depctr_va_vcc", v >> 1 & 1, 1}, {"depctr_vm_vsrc", v >> 2 & 7, 7}})
}

func delayText(v uint32) string {
	ids := []string{"", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2",
		"TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3"}
	skips := []string{"", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
	var parts []string
	add := func(field string, names []string, value uint32) {
		if int(value) >= len(names) {
			parts = append(parts, fmt.Sprintf("%s(/* invalid %s value */)", field, strings.TrimRight(field, "01")))
		} else if value != 0 {
			parts = append(parts, fmt.Sprintf("%s(%s)", field, names[value]))
		}
	}
	add("instid0", ids, v&15)
	add("instskip", skips, v>>4&7)
	add("instid1", ids, v>>7&15)
	if parts == nil {
		return "0"
	}
	return strings.Join(parts, " | ")
}

func versionText(v uint32) string {
	const unassigned = 0x1f00
	if v&unassigned != 0 {
		return fmt.Sprintf("%#x", v)
	}
	text, named := map[uint32]string{0: "GFX7", 4: "GFX10", 6: "GFX11", 9: "GFX12"}[v&255]
	text = "UC_VERSION_" + text
	if !named {
		text = fmt.Sprint(v & 255)
	}
	for i, flag := range [...]string{"W64", "W32", "MDP"} {
		if v>>(13+i)&1 == 0 {
			continue
		}
		if strings.Contains(text, "|") {
			text = "(" + text + ")"
		}
		text += "|UC_VERSION_" + flag + "_BIT"
	}
	return text
}

func gprIndexText(v uint32) string {
	if v > 15 {
		return fmt.Sprintf("%#x", v)
	}
	var modes []string
	for i, name := range [...]string{"SRC0", "SRC1", "SRC2", "DST"} {
		if v>>i&1 != 0 {
			modes = append(modes, name)
		}
	}
	return "gpr_idx(" + strings.Join(modes, ",") + ")"
}

// symbol is the name that a number has on a range of targets.
type symbol struct {
	id          uint32
	name        string
	first, last Target
}

func (t Target) symbolName(symbols []symbol, id uint32) string {
	for _, s := range symbols {
		if s.id == id && t >= s.first && t <= s.last {
			return s.name
		}
	}
	return ""
}

var hwRegs = []symbol{
	{1, "MODE", GFX700, GFX1100}, {2, "STATUS", GFX700, GFX1100}, {3, "TRAPSTS", GFX700, GFX1100},
	{4, "HW_ID", GFX700, GFX950}, {5, "GPR_ALLOC", GFX700, GFX1100}, {6, "LDS_ALLOC", GFX700, GFX1100},
	{7, "IB_STS", GFX700, GFX1100}, {15, "SH_MEM_BASES", GFX900, GFX1100},
	{16, "TBA_LO", GFX900, GFX1030}, {17, "TBA_HI", GFX900, GFX1030},
	{18, "TMA_LO", GFX900, GFX1030}, {19, "TMA_HI", GFX900, GFX1030},
	{20, "XCC_ID", GFX942, GFX950}, {21, "SQ_PERF_SNAPSHOT_DATA", GFX942, GFX950},
	{22, "SQ_PERF_SNAPSHOT_DATA1", GFX942, GFX950}, {23, "SQ_PERF_SNAPSHOT_PC_LO", GFX942, GFX950},
	{24, "SQ_PERF_SNAPSHOT_PC_HI", GFX942, GFX950},
	{20, "FLAT_SCR_LO", GFX1030, GFX1100}, {21, "FLAT_SCR_HI", GFX1030, GFX1100},
	{23, "HW_ID1", GFX1030, GFX1100}, {24, "HW_ID2", GFX1030, GFX1100}, {25, "POPS_PACKER", GFX1030, GFX1030},
	{29, "SHADER_CYCLES", GFX1030, GFX1100},
	{18, "PERF_SNAPSHOT_PC_LO", GFX1100, GFX1100}, {19, "PERF_SNAPSHOT_PC_HI", GFX1100, GFX1100},
	{27, "PERF_SNAPSHOT_DATA", GFX1100, GFX1100},

	{1, "WAVE_MODE", GFX1200, GFX1201}, {2, "WAVE_STATUS", GFX1200, GFX1201},
	{4, "WAVE_STATE_PRIV", GFX1200, GFX1201}, {5, "WAVE_GPR_ALLOC", GFX1200, GFX1201},
	{6, "WAVE_LDS_ALLOC", GFX1200, GFX1201}, {7, "IB_STS", GFX1200, GFX1201},
	{10, "PERF_SNAPSHOT_DATA", GFX1200, GFX1201}, {11, "PERF_SNAPSHOT_PC_LO", GFX1200, GFX1201},
	{12, "PERF_SNAPSHOT_PC_HI", GFX1200, GFX1201}, {15, "PERF_SNAPSHOT_DATA1", GFX1200, GFX1201},
	{16, "PERF_SNAPSHOT_DATA2", GFX1200, GFX1201}, {17, "WAVE_EXCP_FLAG_PRIV", GFX1200, GFX1201},
	{18, "WAVE_EXCP_FLAG_USER", GFX1200, GFX1201}, {19, "WAVE_TRAP_CTRL", GFX1200, GFX1201},
	{20, "WAVE_SCRATCH_BASE_LO", GFX1200, GFX1201}, {21, "WAVE_SCRATCH_BASE_HI", GFX1200, GFX1201},
	{23, "WAVE_HW_ID1", GFX1200, GFX1201}, {24, "WAVE_HW_ID2", GFX1200, GFX1201},
	{26, "WAVE_SCHED_MODE", GFX1200, GFX1201}, {29, "SHADER_CYCLES_LO", GFX1200, GFX1201},
	{30, "SHADER_CYCLES_HI", GFX1200, GFX1201}, {31, "WAVE_DVGPR_ALLOC_LO", GFX1200, GFX1201},
	{32, "WAVE_DVGPR_ALLOC_HI", GFX1200, GFX1201},
}

func (t Target) hwRegText(v uint32) string {
	id := v & 63
	offset := v >> 6 & 31
	size := v>>11 + 1
	name := fmt.Sprint(id)
	if symbol := t.symbolName(hwRegs, id); symbol != "" {
		name = "HW_REG_" + symbol
	}
	if offset == 0 && size == 32 {
		return "hwreg(" + name + ")"
	}
	return fmt.Sprintf("hwreg(%s, %d, %d)", name, offset, size)
}

var (
	messages = []symbol{
		{1, "INTERRUPT", GFX700, GFX1201}, {2, "GS", GFX700, GFX1030}, {3, "GS_DONE", GFX700, GFX1030},
		{2, "HS_TESSFACTOR", GFX1100, GFX1201}, {3, "DEALLOC_VGPRS", GFX1100, GFX1201},
		{4, "SAVEWAVE", GFX803, GFX1030}, {5, "STALL_WAVE_GEN", GFX900, GFX1100}, {6, "HALT_WAVES", GFX900, GFX1100},
		{7, "ORDERED_PS_DONE", GFX900, GFX1030}, {8, "EARLY_PRIM_DEALLOC", GFX900, GFX1030},
		{9, "GS_ALLOC_REQ", GFX900, GFX1201}, {10, "GET_DOORBELL", GFX900, GFX1030}, {11, "GET_DDID", GFX1030, GFX1030},
		{15, "SYSMSG", GFX700, GFX1100},
		{128, "RTN_GET_DOORBELL", GFX1100, GFX1201}, {129, "RTN_GET_DDID", GFX1100, GFX1201},
		{130, "RTN_GET_TMA", GFX1100, GFX1201}, {131, "RTN_GET_REALTIME", GFX1100, GFX1201},
		{132, "RTN_SAVE_WAVE", GFX1100, GFX1201}, {133, "RTN_GET_TBA", GFX1100, GFX1201},
		{134, "RTN_GET_TBA_TO_PC", GFX1100, GFX1201}, {135, "RTN_GET_SE_AID_ID", GFX1200, GFX1201},
	}
	systemOperations = []symbol{
		{1, "ECC_ERR_INTERRUPT", GFX700, GFX1100}, {2, "REG_RD", GFX700, GFX1100},
		{3, "HOST_TRAP_ACK", GFX700, GFX803}, {4, "TTRACE_PC", GFX700, GFX1100},
	}
)

func (t Target) messageText(v uint32) string {
	id := v & 15
	op := v >> 4 & 7
	stream := v >> 8 & 3
	if t.Major() >= 11 {
		id = v & 255
		op = 0
		stream = 0
	}
	name, system := t.symbolName(messages, id), t.symbolName(systemOperations, op)
	geometry := name == "GS" || name == "GS_DONE"
	switch {
	case geometry && op >= 1 && op <= 3:
		return fmt.Sprintf("sendmsg(MSG_%s, GS_OP_%s, %d)", name, [...]string{1: "CUT", "EMIT", "EMIT_CUT"}[op], stream)
	case name == "GS_DONE" && op == 0 && stream == 0:
		return "sendmsg(MSG_GS_DONE, GS_OP_NOP)"
	case name == "SYSMSG" && system != "" && stream == 0:
		return "sendmsg(MSG_SYSMSG, SYSMSG_OP_" + system + ")"
	case name != "" && name != "SYSMSG" && !geometry && op == 0 && stream == 0:
		return "sendmsg(MSG_" + name + ")"
	case v == id|op<<4|stream<<8:
		return fmt.Sprintf("sendmsg(%d, %d, %d)", id, op, stream)
	}
	return fmt.Sprint(v)
}
