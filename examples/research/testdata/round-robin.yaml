extends: mi300x
gpu:
  wave_scheduler: round-robin
