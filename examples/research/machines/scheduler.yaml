extends: mi300x
gpu:
  wave_scheduler: two-level
