# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi210. `gfxsim show mi250x --resolved` prints them all.
format: 1
extends: mi210
description: One of the two dies of an Instinct MI250X, CDNA 2
gpu:
  product: AMD Instinct MI250X
  cus: 110                         # documented
