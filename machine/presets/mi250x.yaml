# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi210. `gfxsim show mi250x --resolved` prints them all.
format: 1
extends: mi210
description: One of the two dies of an Instinct MI250X, CDNA 2
gpu:
  product: AMD Instinct MI250X
  cus: 110                         # documented
  host_fabric: true                # documented
  sdma:
    setup: 700ns                   # fitted to host-copies
    poll: 3100ns                   # fitted to host-copies
host:
  copy_call: 200ns                 # fitted to host-copies, a residual
  memcpy: 27GB/s                   # fitted to host-copies
  repin: 4us                       # fitted to host-copies
links:
  pcie:
    bandwidth: 25400MB/s           # fitted to host-copies
    latency: 150ns                 # estimated
    header: 0                      # estimated
  hive: 8                          # documented
  topology: 0-1x4 2-3x4 4-5x4 6-7x4 0-6x2 2-4x2 0-2 1-3 1-5 3-7 4-6 5-7 # fitted to peers
  xgmi:
    bandwidth: 50GB/s              # documented
runtime:
  copy:
    blit_residual: 9us             # fitted to host-copies, a residual
