// Package llvmmc puts batches of instructions through LLVM's assembler and disassembler.
package llvmmc

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/llvm"
)

// Program is the executable that this package runs.
const Program = llvm.MC

// Tool runs LLVM for one target and wave size.
type Tool struct {
	Target   string
	WaveSize int
	Halves   bool // the halves of a VGPR have names, such as v5.h
}

// A rejected input prints nothing, so an instruction that is valid everywhere follows each one.
// gfx12 prints it under another name.
const (
	separatorOperands = " s77, s77, 0x5e9a7a70"
	separatorText     = "s_add_u32" + separatorOperands
)

var separatorCode = []uint32{0x804dff4d, 0x5e9a7a70}

func (t Tool) command(input string, args ...string) *exec.Cmd {
	attributes := fmt.Sprint("-mattr=+wavefrontsize", t.WaveSize)
	if t.Halves {
		attributes += ",+real-true16"
	}
	cmd := exec.Command(Program, append([]string{"-triple=amdgcn-amd-amdhsa", "-mcpu=" + t.Target, attributes}, args...)...)
	cmd.Env = append(cmd.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	cmd.Stdin = strings.NewReader(input + "\n")
	return cmd
}

var unknownMnemonic = regexp.MustCompile(`error: (?:instruction not supported|invalid instruction).*\n(\w+)`)

// Known returns those of the mnemonics that the assembler has for the target.
func (t Tool) Known(mnemonics []string) ([]string, error) {
	out, err := t.command(strings.Join(mnemonics, "\n")).CombinedOutput()
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return nil, err
	}
	unknown := map[string]bool{}
	for _, match := range unknownMnemonic.FindAllSubmatch(out, -1) {
		unknown[string(match[1])] = true
	}
	return slices.DeleteFunc(slices.Clone(mnemonics), func(m string) bool { return unknown[m] }), nil
}

// run returns the lines that LLVM prints for each input. LLVM crashes on some encodings; these
// are found by bisection and count as rejected.
func (t Tool) run(inputs []string, separator string, args ...string) ([][]string, error) {
	if len(inputs) == 0 {
		return nil, nil
	}
	cmd := t.command(strings.Join(inputs, "\n"+separator+"\n")+"\n"+separator, args...)
	var out bytes.Buffer
	cmd.Stdout = &out
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		return nil, err
	}
	var results [][]string
	var lines []string
	for line := range strings.Lines(out.String()) {
		line = strings.TrimSpace(line)
		switch {
		case strings.Contains(line, separatorOperands):
			results, lines = append(results, lines), nil
		case line != "" && line[0] != '.' && line[0] != ';':
			lines = append(lines, line)
		}
	}
	switch {
	case len(results) == len(inputs):
		return results, nil
	case exit == nil || exit.Exited():
		return nil, fmt.Errorf("%s for %s answered %d of %d inputs", Program, t.Target, len(results), len(inputs))
	case len(inputs) == 1:
		return [][]string{nil}, nil
	}
	// Output is buffered, so the culprit is soon after the last answer.
	rest := inputs[min(len(results), len(inputs)-1):]
	results = results[:len(inputs)-len(rest)]
	split := min(len(rest)/2, 128)
	for _, part := range [][]string{rest[:split], rest[split:]} {
		more, err := t.run(part, separator, args...)
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// Disassemble returns, for each piece of code, its instructions up to the first invalid one.
func (t Tool) Disassemble(codes [][]uint32) ([][]string, error) {
	inputs := make([]string, len(codes))
	for i, code := range codes {
		inputs[i] = byteList(code)
	}
	results, err := t.run(inputs, byteList(separatorCode), "--disassemble")
	for _, lines := range results {
		for i, line := range lines {
			line, _, _ = strings.Cut(line, ";")
			lines[i] = strings.Join(strings.Fields(line), " ")
		}
	}
	return results, err
}

func byteList(code []uint32) string {
	list := []byte{'['}
	for _, b := range Bytes(code) {
		list = append(hex.AppendEncode(append(list, "0x"...), []byte{b}), ' ')
	}
	return string(append(list, ']'))
}

// Bytes returns code as it lies in memory.
func Bytes(code []uint32) []byte {
	var out []byte
	for _, w := range code {
		out = binary.LittleEndian.AppendUint32(out, w)
	}
	return out
}

// Assembled is an instruction as LLVM prints it, with its encoding. It is zero if LLVM rejected it.
type Assembled struct {
	Text string
	Code []uint32
}

// Assemble assembles one instruction from each line.
func (t Tool) Assemble(lines []string) ([]Assembled, error) {
	results, err := t.run(lines, separatorText, "-show-encoding")
	if err != nil {
		return nil, err
	}
	all := make([]Assembled, len(lines))
	digits := strings.NewReplacer("0x", "", ",", "", "]", "")
	for i, out := range results {
		if len(out) == 0 {
			continue
		}
		text, list, _ := strings.Cut(out[0], "; encoding: [")
		code, err := hex.DecodeString(digits.Replace(list))
		if err != nil {
			continue // it names a symbol, so its encoding has a hole
		}
		all[i].Text = strings.TrimSpace(text)
		for ; len(code) >= 4; code = code[4:] {
			all[i].Code = append(all[i].Code, binary.LittleEndian.Uint32(code))
		}
	}
	return all, nil
}
