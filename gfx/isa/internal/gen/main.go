// Gen writes package isa's opcode tables, in the current directory.
//
// It learns them from llvm-mc. For each opcode of each format it finds an encoding that
// disassembles, then changes one field at a time and sees what changes in the text. LLVM cannot
// disassemble gfx7, so that target is learnt by assembling what later targets printed.
package main

import (
	"errors"
	"log"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
	"github.com/gfxsim/gfxsim/gfx/isa/internal/llvmmc"
)

// target is what has been learnt about an instruction set.
type target struct {
	name       string
	generation encoding.Generation
	forms      []*form
}

func (t *target) tool(waveSize int) llvmmc.Tool {
	return llvmmc.Tool{Target: t.name, WaveSize: waveSize, Halves: t.generation >= encoding.GFX11}
}

func main() {
	log.SetFlags(0)
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	var (
		gfx700  = &target{name: "gfx700", generation: encoding.GFX7}
		gfx803  = &target{name: "gfx803", generation: encoding.GFX8}
		gfx900  = &target{name: "gfx900", generation: encoding.GFX9}
		gfx906  = &target{name: "gfx906", generation: encoding.GFX9}
		gfx908  = &target{name: "gfx908", generation: encoding.GFX9}
		gfx90a  = &target{name: "gfx90a", generation: encoding.GFX90A}
		gfx942  = &target{name: "gfx942", generation: encoding.GFX942}
		gfx950  = &target{name: "gfx950", generation: encoding.GFX942}
		gfx1030 = &target{name: "gfx1030", generation: encoding.GFX10}
		gfx1100 = &target{name: "gfx1100", generation: encoding.GFX11}
		gfx1200 = &target{name: "gfx1200", generation: encoding.GFX12}
	)
	targets := []*target{gfx700, gfx803, gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1200}
	errs := make([]error, len(targets))
	var group sync.WaitGroup
	for i, t := range targets[1:] {
		group.Go(func() { errs[i] = t.learnByDisassembling() })
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := gfx700.learnByAssembling(gfx803, gfx1030); err != nil {
		return err
	}
	names := newSemantics()
	if err := errors.Join(names.learnRenames(gfx90a, gfx942), names.learnRenames(gfx1030, gfx1100),
		names.learnRenames(gfx1100, gfx1200)); err != nil {
		return err
	}
	return emit(targets, names)
}
