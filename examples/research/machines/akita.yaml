extends: mi300x
gpu:
  dram:
    model: akita
