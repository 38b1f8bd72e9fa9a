package encoding

// Accepts is the set of things that an operand field may name.
type Accepts uint8

// The members.
const (
	AcceptSGPR Accepts = 1 << iota
	AcceptVGPR
	AcceptAGPR
	AcceptInline
	AcceptLiteral
	NegIsSext // an integer source, whose neg bit prints as sext()
	NamesHalf // a 16-bit operand, which is v5.l or v5.h
)
