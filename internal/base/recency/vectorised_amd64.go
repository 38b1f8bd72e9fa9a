package recency

import "golang.org/x/sys/cpu"

var vectorised = cpu.X86.HasAVX512F && cpu.X86.HasBMI1
