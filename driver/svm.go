package driver

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
)

// SVM is amdkfd's call for unified memory. For the work that it starts, wait for Migrated, with the reply's Jobs.
func (p *Process) SVM(request svm.Request) (svm.Reply, error) {
	if p.closed {
		return svm.Reply{}, errClosed
	}
	reply, err := p.svm.Do(request)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return reply, err
}

// Accessed tells the checker what the program's own code has done. It reports whether there is a checker.
func (p *Process) Accessed(news vm.HostAccess) bool { return p.checked.Accessed(news) }

// svmOwner is a process as its unified memory sees it.
type svmOwner Process

func (p *svmOwner) EvictQueues(left func()) {
	waitsFor := len(p.gpus)
	for _, gpu := range p.gpus {
		gpu.Evict(func() {
			waitsFor--
			if waitsFor == 0 {
				left()
			}
		})
	}
}

func (p *svmOwner) RestoreQueues() {
	for _, gpu := range p.gpus {
		gpu.Restore()
	}
}

func (p *svmOwner) PagesMoved() { (*Process)(p).raise(Event{Kind: PagesMoved}) }
