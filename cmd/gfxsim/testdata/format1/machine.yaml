format: 1
extends: mi210
description: Two small GPUs
gpus: 2
gpu:
  clock: 1.5GHz
  cus: 16
  l2:
    size: 2MiB
    policy: fifo
  dram:
    bandwidth: 800GB/s
  cp:
    quantum: 1ms
runtime.profile: hcc-2016
