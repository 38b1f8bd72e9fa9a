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
  store_cycles: 50                 # fitted
  bypass_cycles: 72                # fitted
  alu:
    mul32: 8                       # fitted
    int64: 8                       # estimated
    add64: 8                       # documented
    mul64: 8                       # documented
    transcendental64: 32           # estimated
    fma16: 8                       # fitted
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 126                   # fitted
    queue: 512                     # fitted
    misses: 768                    # fitted
  lds:
    latency: 44                    # fitted
  scalar_cache:
    latency: 41                    # fitted
  l2:
    size: 8MiB                     # documented
    line: 64                       # documented
    channels: 32                   # documented
    interleave: 256                # documented
    read_width: 57                 # fitted
    latency: 133                   # fitted
    placement: scattered           # fitted
    write_width: 50                # fitted
    dirty_ways: 7                  # fitted
    turnaround: 0.8                # fitted
  dram:
    size: 32GiB                    # documented
    bandwidth: 1229GB/s            # documented
    efficiency: 0.72               # fitted
    channels: 32                   # estimated
    latency: 163ns                 # fitted
    refresh: 260ns                 # estimated
    turnaround: 3.2ns              # fitted
    write_batch: 2KiB              # fitted
    write_speed: 0.9               # fitted
  cp:
    processes: 11                  # documented
    launch_cycles: 100             # fitted
    wave_cycles: 5                 # fitted
    engine_backlog: 16             # fitted
    dispatch_latency: 150ns        # estimated
    completion_latency: 120ns      # estimated
    doorbell_latency: 9700ns       # fitted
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
  copy_call: 14400ns               # fitted
