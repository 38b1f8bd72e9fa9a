extends: mi300x
gpu:
  l1:
    policy: no-reuse
