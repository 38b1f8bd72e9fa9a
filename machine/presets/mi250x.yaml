# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi210. `gfxsim show mi250x --resolved` prints them all.
format: 1
extends: mi210
description: One of the two dies of an Instinct MI250X, CDNA 2
gpu:
  product: AMD Instinct MI250X
  cus: 110                         # documented
  host_fabric: true                # documented
host:
  copy_call: 200ns                 # fitted
  wake: 300ns                      # fitted
  memcpy: 28GB/s                   # fitted
  pin: 2us                         # fitted
  pin_page: 0                      # fitted
  unpin: 0                         # fitted
  unpin_page: 0                    # fitted
runtime:
  copy:
    submit: 300ns                  # fitted
links:
  pcie:
    bandwidth: 27600MB/s           # fitted
  hive: 8                          # documented
  topology: 0-1x4 2-3x4 4-5x4 6-7x4 0-6x2 2-4x2 0-2 1-3 1-5 3-7 4-6 5-7 # fitted
  xgmi:
    bandwidth: 50GB/s              # documented
