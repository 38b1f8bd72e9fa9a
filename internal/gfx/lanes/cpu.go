package lanes

import "golang.org/x/sys/cpu"

// AVX2 reports whether the generated routines can run. Every CPU with these features has F16C too.
var AVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2

// AVX512 reports whether their wider forms can. GODEBUG=cpu.avx512f=off turns it off.
var AVX512 = AVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
