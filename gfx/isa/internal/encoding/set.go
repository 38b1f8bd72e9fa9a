package encoding

import "sync"

// Generation is a group of targets that lay out their instructions alike.
type Generation uint8

// The generations.
const (
	GFX7 Generation = iota
	GFX8
	GFX9
	GFX90A
	GFX942
	GFX10
	GFX11
	GFX12
	generations
)

// Format is an instruction format.
type Format uint8

// The formats.
const (
	SOP1 Format = iota + 1
	SOP2
	SOPK
	SOPC
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	VOP3
	VOP3P
	VOPD
	DS
	FLAT
	GLOBAL
	SCRATCH
	MUBUF
	MTBUF
	MIMG
	VSAMPLE
	EXP
	VINTRP
	VINTERP
	LDSDIR
	Formats // their number
)

var formatNames = [Formats]string{"", "SOP1", "SOP2", "SOPK", "SOPC", "SOPP", "SMEM", "VOP1", "VOP2", "VOPC",
	"VOP3", "VOP3P", "VOPD", "DS", "FLAT", "GLOBAL", "SCRATCH", "MUBUF", "MTBUF", "MIMG", "VSAMPLE", "EXP", "VINTRP",
	"VINTERP", "LDSDIR"}

func (f Format) String() string {
	if f >= Formats {
		return ""
	}
	return formatNames[f]
}

// Variant is one of the layouts of a format.
type Variant uint8

// The variants. VOPD's first half is Plain.
const (
	Plain Variant = iota
	SDWA
	DPP16
	DPP8
	SecondHalf
	Variants // their number
)

// Layout is a variant of a format in one generation.
type Layout struct {
	Format  Format
	Variant Variant
	Size    int   // in dwords, without a literal
	Match   Words // the bits that select this layout
	Fields  [Fields]Bits
}

// Has reports whether the layout has a field.
func (l *Layout) Has(f Field) bool { return l.Fields[f].width != 0 }

// Get returns the value of a field.
func (l *Layout) Get(w *Words, f Field) uint32 { return l.Fields[f].Get(w) }

// Set returns w with a field set to v.
func (l *Layout) Set(w Words, f Field, v uint32) Words { return l.Fields[f].Set(w, v) }

// prefixBits is how many leading bits it takes to tell the formats apart.
const prefixBits = 9

// Set holds the layouts of a generation.
type Set struct {
	Generation Generation
	Layouts    [Formats][Variants]*Layout // nil where absent
	byPrefix   [1 << prefixBits]Format
	segment    Bits // tells FLAT, SCRATCH and GLOBAL apart
	typed      Bits // tells MUBUF and MTBUF apart, where they share a prefix
}

var sets [generations]struct {
	once sync.Once
	set  *Set
}

// Set returns the generation's layouts.
func (g Generation) Set() *Set {
	s := &sets[g]
	s.once.Do(func() { s.set = newSet(g) })
	return s.set
}

// NoBase returns the saddr that means "off".
func (g Generation) NoBase() uint32 {
	switch g {
	case GFX10:
		return 125
	case GFX11, GFX12:
		return 124
	}
	return 127
}

// AllowsLiteral reports whether a literal can follow a layout. Before gfx10, only one of a single dword has room.
func (g Generation) AllowsLiteral(l *Layout) bool { return l.Size == 1 || g >= GFX10 }

// Identify returns the layout of the instruction that w starts, or nil.
func (s *Set) Identify(w *Words) *Layout {
	format := s.byPrefix[w[0]>>(32-prefixBits)]
	if format == FLAT {
		format = [...]Format{FLAT, SCRATCH, GLOBAL, 0}[s.segment.Get(w)]
	}
	if format == MUBUF && s.typed.Get(w) != 0 {
		format = MTBUF
	}
	variants := &s.Layouts[format]
	plain := variants[Plain]
	if variants[DPP16] == nil {
		return plain
	}
	variant := Plain
	switch plain.Get(w, Src0) {
	case SrcSDWA:
		variant = SDWA
	case SrcDPP16:
		variant = DPP16
	case SrcDPP8, SrcDPP8Fetch:
		variant = DPP8
	}
	if l := variants[variant]; l != nil {
		return l
	}
	return plain
}
