package research

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
)

func init() {
	ext.Register("whole-rows", "a whole row before the next channel, and all channels before the next bank", wholeRows{})
}

// wholeRows opens few rows for a stream, but spreads a short one over few channels.
type wholeRows struct {
	XOR bool `yaml:"xor" doc:"permute the banks by the row's number, as Zhang et al. do (MICRO 2000)"`

	dram memory.DRAMConfig
}

func (m *wholeRows) Init(s ext.Site) { m.dram = s.DRAM }

func (m *wholeRows) Map(offset uint64) ext.Location {
	channels, banks := uint64(m.dram.Channels), uint64(m.dram.Banks)
	n := offset / uint64(m.dram.Row)
	bank, row := n/channels%banks, n/channels/banks
	if m.XOR {
		bank = (bank ^ row) % banks
	}
	return ext.Location{Channel: int(n % channels), Bank: int(bank), Row: row}
}
