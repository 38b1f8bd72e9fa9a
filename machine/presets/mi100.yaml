# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show mi100 --resolved` prints them all.
format: 1
description: Instinct MI100, CDNA 1
gpu:
  product: AMD Instinct MI100
  memory_clock: 1200MHz            # documented
  memory_bus: 4096                 # documented
  target: gfx908                   # documented
  clock: 1502MHz                   # documented
  shader_engines: 8                # documented
  cus: 120                         # documented
  slots: 10                        # documented
  vgpr_file: 128KiB                # documented
  vgpr_grant: 2KiB                 # documented
  sharing: 3                       # documented
  alu:
    mul32: 16                      # documented
    int64: 8                       # estimated
    add64: 8                       # documented
    mul64: 8                       # documented
    transcendental64: 32           # estimated
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 124                   # fitted
  lds:
    latency: 44                    # fitted
  scalar_cache:
    latency: 40                    # fitted
  l2:
    size: 8MiB                     # documented
    line: 64                       # documented
    channels: 32                   # documented
    interleave: 256                # documented
    read_width: 64                 # documented
    latency: 130                   # fitted
  dram:
    size: 32GiB                    # documented
    bandwidth: 1229GB/s            # documented
    efficiency: 0.8                # estimated
    channels: 32                   # estimated
    latency: 180ns                 # fitted
  cp:
    processes: 11                  # documented
  sdma:
    engines: 2                     # documented
    xgmi_engines: 6                # documented
links:
  pcie:
    bandwidth: 31508MB/s           # documented
    header: 32                     # fitted
    down_header: 30                # fitted
    reply: 0                       # fitted
  xgmi:
    bandwidth: 46GB/s              # documented
  hive: 4                          # documented
  topology: mesh                   # documented
host:
  copy_call: 14us                  # fitted
