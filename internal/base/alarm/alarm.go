// Package alarm gives a sync.Cond the time limit that it lacks.
package alarm

import (
	"sync"
	"time"
)

// Wait calls wait, which waits on c with its lock held, and wakes it after d. It reports whether it had to.
func Wait(c *sync.Cond, d time.Duration, wait func()) (rang bool) {
	timer := time.AfterFunc(d, func() {
		c.L.Lock() // so that it cannot ring before the wait begins
		defer c.L.Unlock()
		c.Broadcast()
	})
	wait()
	return !timer.Stop()
}
