// Package svm is the driver's shared virtual memory: pages that move between the host and the GPUs. It follows amdkfd.
//
// A program's allocation is an area, whose ranges of pages each have Attributes. A prefetch, a GPU's fault and
// the host's fault each become a job. A process's jobs run one at a time, as they do under amdkfd's lock:
//
//  1. If the process cannot retry faults, its queues are evicted. A fault may first have to wait out a pause.
//  2. The pages lose their entries and get new frames, for which others may be evicted. That gives a list of steps.
//  3. Each step takes its time: the driver's work for each page, and then a copy on an SDMA engine.
//  4. The pages are mapped, and the waves that waited replay their accesses.
//
// A page's bytes are the same in any frame, so a migration can change only times.
package svm
