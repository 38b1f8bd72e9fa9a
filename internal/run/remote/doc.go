// Package remote lets a runtime use a node that is in another OS process of the same run.
//
// The runtime's calls on the driver become messages in the run's mailbox. Only the thread that has the turn
// writes there, so one mailbox serves all processes and there is no socket. A call that has no result is
// only posted: the [Server] carries it out before any time passes. A call that waits gives up the turn.
// Data does not cross: both sides map the same pages.
package remote
