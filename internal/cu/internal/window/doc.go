// Package window advances clusters of compute units through time, on one host thread or several.
// It models no hardware, and no result depends on its settings.
//
// An engine event costs more than an instruction, so instructions are not events. Instead, whatever
// enters a cluster takes some least time to do so. Time is divided into windows no longer than that,
// so within a window no cluster can affect another. A window has three parts.
//
//  1. The private step. Each cluster runs alone to the window's end, in parallel with the others.
//     What leaves it goes to its outbox, stamped with its cycle.
//  2. The shared step. The outboxes merge with the engine's events in time order, and each message takes effect.
//  3. The responder follows the shared step, and works out when memory answers each message.
//     Answers lie beyond the window's end, and a cluster takes them in when it next runs.
//
// With several threads, one is the responder, and the next window need not wait for all of its work.
// It waits only for the urgent answers: those that could matter in it. The others are late answers,
// and are taken in a window later.
package window
