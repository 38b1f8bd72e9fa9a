// Package heap tunes the garbage collector for a process that runs simulations.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// DelayFirstCollection lets the heap reach 32 MiB, not 4, before it is first collected, unless the user has set GOGC.
// What a simulation allocates as it starts is all live, and collecting it took a sixth of a short run.
func DelayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(800)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
