package script

import (
	"context"
	"fmt"
	"sync"

	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// compiler builds each source once for all the runs of a script, as the points of a sweep are.
type compiler struct{ built sync.Map }

func (c *compiler) compile(ctx context.Context, job toolchain.Job) (toolchain.Result, error) {
	key := fmt.Sprintf("%q %v %q", job.File, job.Targets, job.Options)
	job.ListIncludes = true
	build, _ := c.built.LoadOrStore(key, sync.OnceValues(func() (toolchain.Result, error) { return toolchain.Compile(ctx, job) }))
	result, err := build.(func() (toolchain.Result, error))()
	if ctx.Err() != nil {
		c.built.Delete(key)
	}
	return result, err
}
