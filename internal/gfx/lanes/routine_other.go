//go:build !amd64

package lanes

// AVX2 is false here, so none of these is called.

func generated(string) Func                                      { return nil }
func broadcastAVX2(*Reg, uint32)                                 {}
func permuteAVX2(_, _, _ *Reg)                                   {}
func productF32AVX2(_, _, _, _ *Reg, _ []Tile, _ []int32, _ int) {}
func productI32AVX2(_, _, _, _ *Reg, _ []Tile, _ []int32, _ int) {}

func productF32AVX512(_, _, _, _ *Reg, _ []Tile, _ []int32, _ int) {}
func productI32AVX512(_, _, _, _ *Reg, _ []Tile, _ []int32, _ int) {}
func runSteps(*Machine)                                            {}
func findHandler(string) Handler                                   { return Handler{} }
