extends: mi300x
gpu:
  l2:
    prefetcher: next-line
