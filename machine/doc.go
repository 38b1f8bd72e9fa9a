// Package machine describes a node and builds it.
//
// [Load] resolves a preset or a machine file, with overrides, into a [Config];
// [New] wires the hardware that a Config describes. Each hardware package owns
// its part of the Config. A field's tags give its key (yaml), what it may hold
// (range or choices) and its meaning (doc), and a struct's Validate method
// refuses values that do not fit together. Loading, validation, overrides, the
// resolved dump and the reference page all derive from those.
package machine

//go:generate go run ./internal/reference ../docs/machine-keys.md
