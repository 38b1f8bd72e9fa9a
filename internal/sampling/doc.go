// Package sampling is the policy of sampled mode: which work to time, and what the rest would have taken.
// docs/sampling.md describes it for users. The hardware model knows it only through Kernel.
//
// A launch goes one of three ways, which launch.go chooses:
//
//   - It is replayed, if an earlier launch read the same bytes (replay.go, contents.go).
//   - It is fast-forwarded, if launches like it have taken a steady time (history.go).
//   - It is timed. If it goes on for long, only stretches of it are (stretches.go, gaps.go).
//
// Every decision follows from simulated quantities, so a run gives the same bytes each time.
package sampling
