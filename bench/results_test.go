package bench

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// results is what a run directory says. Its files are streamed, since Linux starts
// a child's peak memory at its parent's.
type results struct {
	instructions float64 // of wavefronts
	// residentMiB is the most registers and LDS that a kernel's waves could hold on an MI300X.
	residentMiB float64
	checksum    uint32 // of every CSV
}

const mib = 1 << 20

// The MI300X's capacities.
const (
	mi300xCUs   = 304
	mi300xWaves = 32 * mi300xCUs
	mi300xVGPRs = 512 << 10 * mi300xCUs
	mi300xLDS   = 64 << 10 * mi300xCUs
	// A tag takes 16 bytes, for each 128-byte line of L1, L2 and L3.
	mi300xTagMiB = (32<<10*mi300xCUs + 32*mib + 256*mib) / 128 * 16.0 / mib
)

func readResults(b *testing.B, dir string) (r results) {
	eachRow(b, filepath.Join(dir, "counter_collection.csv"), `"SQ_INSTS"`, func(column func(string) float64) {
		r.instructions += column("Counter_Value")
		waves := min(column("Grid_Size")/64, mi300xWaves)
		registers := waves * 4 * (64*(column("VGPR_Count")+column("Accum_VGPR_Count")) + column("SGPR_Count"))
		lds := waves * 64 / column("Workgroup_Size") * column("LDS_Block_Size")
		r.residentMiB = max(r.residentMiB, (min(registers, mi300xVGPRs)+min(lds, mi300xLDS))/mib)
	})
	tables, err := filepath.Glob(filepath.Join(dir, "*.csv"))
	require.NoError(b, err)
	sum := crc32.NewIEEE()
	for _, table := range tables {
		file, err := os.Open(table)
		require.NoError(b, err)
		_, err = io.Copy(sum, file)
		require.NoError(b, errors.Join(err, file.Close()))
	}
	r.checksum = sum.Sum32()
	return r
}

// eachRow visits the rows of a table that contain a text.
func eachRow(b *testing.B, path, text string, visit func(column func(string) float64)) {
	file, err := os.Open(path)
	require.NoError(b, err)
	defer file.Close()
	var header []string
	lines, wanted, buffer := bufio.NewScanner(file), []byte(text), bufio.NewReader(nil)
	for lines.Scan() {
		if header != nil && !bytes.Contains(lines.Bytes(), wanted) {
			continue
		}
		buffer.Reset(bytes.NewReader(lines.Bytes()))
		row, err := csv.NewReader(buffer).Read()
		require.NoError(b, err)
		if header == nil {
			header = row
			continue
		}
		visit(func(name string) float64 { return number(b, row[slices.Index(header, name)]) })
	}
	require.NoError(b, lines.Err())
}

func number(b *testing.B, text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		b.Fatal(err)
	}
	return n
}
