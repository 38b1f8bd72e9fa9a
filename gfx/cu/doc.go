// Package cu times compute units.
//
// Instructions are not events. Compute advances in windows no longer than the
// time that anything takes to enter a CU. In a window's private step each group
// of CUs that shares a scalar cache runs alone, in parallel with the others,
// and leaves messages in its outbox. In the shared step those messages merge
// with the engine's events in time order. The result depends neither on the
// number of threads nor, for a program without races, on the window's length.
package cu
