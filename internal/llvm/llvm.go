// Package llvm names the releases of LLVM that the repository is built and checked with.
// .ci/install reads them from this file.
package llvm

// Version is the release that the opcode tables come from and are checked against.
const Version = "22"

// FittedVersion compiles the committed kernels for the targets that it was new enough for.
// Their presets were fitted to its code, and another release would generate other code.
const FittedVersion = "19"

// MC is the assembler and disassembler.
const MC = "llvm-mc-" + Version
