// Package isa describes the AMD GPU instruction sets from gfx700 to gfx1201: the targets, their
// opcodes, and how machine code decodes and prints. It says nothing of what instructions compute.
//
// [Decode] returns an [Inst] that looks the same on every target and in every encoding: registers
// have one numbering, implicit operands are filled in, and [Opcode.Semantic] names the operation
// whatever a generation calls it.
package isa
