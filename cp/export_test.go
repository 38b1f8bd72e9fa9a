package cp

import "slices"

// Queues returns the queues of all processes, for a test that disturbs them behind the runtime's back.
func (p *Processor) Queues() []*Queue { return slices.Clone(p.queues) }
