// Package codeobject reads AMD GPU code objects (ELF, versions 4 to 6) and the offload bundles that
// carry them.
//
// Load takes whatever a compiler wrote and returns the Object that fits a target. An Object is
// immutable, so it may be shared, and refers to the bytes it was read from, which must not change.
// Offsets are relative to the start of the loaded image.
package codeobject
