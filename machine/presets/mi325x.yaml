# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi300x. `gfxsim show mi325x --resolved` prints them all.
format: 1
extends: mi300x
description: Instinct MI325X, CDNA 3
gpu:
  product: AMD Instinct MI325X
  memory_clock: 1500MHz            # documented
  dram:
    size: 256GiB                   # documented
    bandwidth: 6000GB/s            # documented
