extends: mi300x
gpu:
  wave_scheduler: greedy
