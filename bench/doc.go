// Package bench measures the gfxsim command from outside, beside MGPUSim. It is a module of its own so that
// gfxsim does not depend on the peer.
package bench
