//go:build !linux

package program

import (
	"context"
	"errors"
	"os/exec"
)

func (Program) supervise(context.Context, Request, *exec.Cmd) (usedGPU bool, err error) {
	return false, errors.New("programs can be run only on Linux")
}
