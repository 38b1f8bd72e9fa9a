# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi300x. `gfxsim show mi355x --resolved` prints them all.
# Latencies and bandwidths come from an MI350P, which is half of the same chip.
format: 1
extends: mi300x
description: Instinct MI355X, CDNA 4
gpu:
  product: AMD Instinct MI355X
  memory_clock: 2000MHz            # documented
  target: gfx950                   # documented
  clock: 2400MHz                   # documented
  cus: 32                          # documented
  fabric_bandwidth: 814GB/s        # estimated
  fabric_write_bandwidth: 703GB/s  # estimated
  instruction_prefetch: 16         # documented
  lds:
    size: 160KiB                   # documented
    grant: 1280                    # documented
    port: 128                      # estimated
  l1:
    width: 128                     # fitted to bandwidth
    misses: 384                    # fitted to whole-kernels
  l2:
    latency: 144                   # fitted to latency
    placement: even                # fitted to whole-kernels
  l3_clock: 2400MHz                # estimated
  l3:
    latency: 188                   # fitted to latency
  dram:
    size: 288GiB                   # documented
    bandwidth: 8000GB/s            # documented
links:
  xgmi:
    bandwidth: 76800MB/s           # documented
