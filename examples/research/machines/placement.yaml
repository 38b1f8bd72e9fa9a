extends: mi300x
gpu:
  cp:
    placement: chunked
