"""The job `passes` of jobs.hip, in Triton: jobs.py GROUPS. It needs examples/triton on PYTHONPATH."""
import sys

import numpy as np
import triton
import triton.language as tl

from device import Array

BLOCK, PASSES = 256, 8


@triton.jit
def count(x, BLOCK: tl.constexpr):
    words = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(words, tl.flip(tl.load(words), 0) + 1)


groups = int(sys.argv[1])
x = Array(np.zeros(groups * BLOCK, np.int32))
for _ in range(PASSES):
    count[(groups,)](x, BLOCK=BLOCK)
assert (x.numpy() == PASSES).all()
