package cp

import "github.com/gfxsim/gfxsim/internal/firmware"

// Queues returns the queues of all processes, for a test that disturbs them behind the runtime's back.
func (p *Processor) Queues() (all []firmware.Queue) {
	for _, q := range p.queues {
		all = append(all, q)
	}
	return all
}
