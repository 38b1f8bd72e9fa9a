package isa

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/llvmmc"
)

//go:embed testdata/cases.txt
var casesFile string

type testCase struct {
	target   Target
	waveSize int
	code     []byte
	text     string
}

func cases(t testing.TB) []testCase {
	var all []testCase
	for line := range strings.Lines(casesFile) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		parts := strings.SplitN(strings.TrimSpace(line), " ", 4)
		c := testCase{text: parts[3]}
		require.NoError(t, c.target.UnmarshalText([]byte(parts[0])))
		_, err := fmt.Sscan(parts[1], &c.waveSize)
		require.NoError(t, err)
		for digits := range strings.SplitSeq(parts[2], ",") {
			word, err := strconv.ParseUint(digits, 16, 32)
			require.NoError(t, err)
			c.code = append(c.code, dwords(uint32(word))...)
		}
		all = append(all, c)
	}
	return all
}

func dwords(code ...uint32) []byte { return llvmmc.Bytes(code) }

// decodeCase decodes the target's first case whose text starts so.
func decodeCase(t *testing.T, target Target, start string) Inst {
	t.Helper()
	all := cases(t)
	i := slices.IndexFunc(all, func(c testCase) bool { return c.target == target && strings.HasPrefix(c.text, start) })
	require.GreaterOrEqual(t, i, 0, "no case %q for %v", start, target)
	in, err := Decode(target, all[i].waveSize, all[i].code)
	require.NoError(t, err)
	return in
}

func TestCasesPrintAsLLVMDoes(t *testing.T) {
	for _, c := range cases(t) {
		in, err := Decode(c.target, c.waveSize, append(c.code, 0xff, 0xff, 0xff, 0xff))
		require.NoError(t, err, c.text)
		assert.Equal(t, c.text, in.String())
		assert.Equal(t, len(c.code), in.Size, c.text)
	}
}

func TestEveryPrefixIsTruncated(t *testing.T) {
	for _, c := range cases(t) {
		for n := range len(c.code) {
			_, err := Decode(c.target, c.waveSize, c.code[:n])
			assert.ErrorIs(t, err, ErrTruncated, "%d bytes of %s", n, c.text)
		}
	}
}

func TestUnknownInstructionsSayWhy(t *testing.T) {
	for _, c := range []struct {
		target   Target
		waveSize int
		code     []uint32
		why      string
	}{
		{GFX942, 64, []uint32{0xffffffff}, "[ffffffff] on gfx942: no such format"},
		{GFX942, 64, []uint32{0xbfff0000}, "no such SOPP opcode"},
		{GFX900, 64, []uint32{0xd3c20000, 0x04020100}, "no such VOP3P opcode"}, // an MFMA
		{GFX900, 64, []uint32{0x7ffe4b00}, "v_rcp_f64 names registers that do not exist"},
		{GFX900, 64, []uint32{0x7e0002d1}, "v_mov_b32 has a reserved operand"},
		{GFX900, 64, []uint32{0xd1010000, 0x000200ff, 1}, "v_add_f32 cannot have this kind of operand"},
		{GFX900, 64, []uint32{0xd1340000, 0x20020100}, "v_add_u32 cannot have these modifiers"},
		{GFX900, 32, []uint32{0xbf810000}, "gfx900 has no wave32"},
		{GFX1100, 64, []uint32{0xca100100, 0x00000100}, "needs wave32"},
		{0, 64, []uint32{0xbf810000}, "none"},
	} {
		_, err := Decode(c.target, c.waveSize, dwords(c.code...))
		assert.ErrorIs(t, err, ErrUnknown)
		assert.ErrorContains(t, err, c.why)
	}
}

func TestListingShowsAddressesBranchesAndData(t *testing.T) {
	code := append(dwords(0xbe8000ff, 0x12345678, 0xbf82fffd, 0xffffffff), 0xab, 0xcd)
	var lines []string
	for line := range Disassemble(GFX942, 64, code, 0x1000) {
		lines = append(lines, strings.Join(strings.Fields(line.String()), " "))
	}
	assert.Equal(t, []string{
		"s_mov_b32 s0, 0x12345678 // 000000001000: BE8000FF 12345678",
		"s_branch 65533 // 000000001008: BF82FFFD -> 000000001000",
		".long 0xffffffff // 00000000100C: FFFFFFFF",
		".byte 0xab, 0xcd // 000000001010:",
	}, lines)
}

func BenchmarkDecode(b *testing.B) {
	all := cases(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c := &all[i%len(all)]
		if _, err := Decode(c.target, c.waveSize, c.code); err != nil {
			b.Fatal(err)
		}
	}
}
