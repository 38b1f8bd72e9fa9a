package lanes

import "golang.org/x/sys/cpu"

// AVX2 reports whether the generated routines can run. Every CPU with these features has F16C too.
var AVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2
