package cp

func init() {
	policies.Add("hardware", "maps the queues that fit, and rotates them each quantum", func() Policy { return &hardware{} })
}

// hardware is the firmware's scheduler. It maps queues in order of creation, and if not all fit it
// moves on after each quantum. It looks neither at priorities nor at whether a queue has work.
type hardware struct {
	first, leftOut int // where this turn and the next begin
}

func (h *hardware) Schedule(r *Round) {
	if r.Expired {
		h.first = h.leftOut
	}
	n := len(r.Queues)
	full := false
	for i := range n {
		if at := (h.first + i) % n; !r.Admit(at) && !full {
			full, h.leftOut = true, at
		}
	}
}
