extends: mi300x
gpu:
  dram:
    model: two-tier
