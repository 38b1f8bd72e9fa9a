package script

import (
	"context"
	"fmt"
	"sync"

	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// compiler builds each source once for all the runs of a script, as the points of a sweep are.
type compiler struct{ built sync.Map }

func (c *compiler) compile(ctx context.Context, job toolchain.Job) ([]byte, error) {
	key := fmt.Sprintf("%q %v %q", job.File, job.Targets, job.Options)
	build, _ := c.built.LoadOrStore(key, sync.OnceValues(func() ([]byte, error) {
		result, err := toolchain.Compile(ctx, job)
		return result.Code, err
	}))
	code, err := build.(func() ([]byte, error))()
	if ctx.Err() != nil {
		c.built.Delete(key)
	}
	return code, err
}
