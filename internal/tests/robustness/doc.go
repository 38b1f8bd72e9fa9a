// Package robustness holds only tests: those that cross every layer with random
// programs, random instructions, odd machines, input past the limits, and faults.
//
// Each Fuzz function replays its seeds under `go test`; `.ci/fuzz` searches for more.
package robustness
