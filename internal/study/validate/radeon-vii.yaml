format: 1
extends: mi50
description: Radeon VII (Vega 20), GCN 5
gpu:
  product: AMD Radeon VII
  clock: 1800MHz                   # documented
  alu:
    add64: 8                       # documented
    mul64: 16                      # documented
  dram:
    size: 16GiB                    # documented
links:
  pcie:
    bandwidth: 15754MB/s           # documented
