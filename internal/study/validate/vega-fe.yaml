format: 1
extends: mi25
description: Radeon Vega Frontier Edition (Vega 10), GCN 5, on an Intel X99 board
gpu:
  product: Radeon Vega Frontier Edition
  clock: 1600MHz                   # documented
links:
  pcie:
    payload: 128                   # estimated
    header: 44                     # fitted
    down_header: 26                # fitted
