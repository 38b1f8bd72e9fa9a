extends: mi300x
gpu:
  dram:
    mapping: whole-rows
