package research

import "github.com/gfxsim/gfxsim/ext"

func init() {
	ext.Register("chunked", "runs of neighbouring workgroups share an XCD, and so an L2", chunked{Run: 16})
}

// chunked undoes the hardware's dealing of workgroups in turn, under which neighbours meet in no cache but L3.
type chunked struct {
	Run   int         `yaml:"run" range:"1..1048576" doc:"workgroups that go to one XCD before the next"`
	Moved ext.Counter `counter:"moved" doc:"workgroups that the hardware would have sent elsewhere"`
}

func (c *chunked) Place(w *ext.Workgroup) {
	if xcd := w.Index / c.Run % w.XCDs; xcd != w.XCD {
		c.Moved++
		w.XCD = xcd
	}
}
