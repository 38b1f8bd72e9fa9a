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
  store_cycles: 50                 # fitted to bandwidth
  bypass_cycles: 72                # fitted to latency
  instruction_prefetch: 1          # fitted to counters
  alu:
    mul32: 8                       # fitted to peak
    int64: 8                       # estimated
    add64: 8                       # documented
    mul64: 8                       # documented
    transcendental64: 32           # estimated
    fma16: 8                       # fitted to peak
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 126                   # fitted to latency
    queue: 512                     # fitted to bandwidth
    misses: 768                    # fitted to bandwidth
  lds:
    latency: 44                    # fitted to latency
  scalar_cache:
    latency: 41                    # fitted to latency
  l2:
    size: 8MiB                     # documented
    line: 64                       # documented
    channels: 32                   # documented
    interleave: 256                # documented
    read_width: 57                 # fitted to bandwidth
    latency: 133                   # fitted to latency
    placement: scattered           # fitted to bandwidth
    write_width: 50                # fitted to bandwidth
    dirty_ways: 5                  # fitted to counters
    turnaround: 0.8                # fitted to bandwidth
  dram:
    size: 32GiB                    # documented
    bandwidth: 1229GB/s            # documented
    efficiency: 0.72               # fitted to bandwidth
    channels: 32                   # estimated
    latency: 163ns                 # fitted to latency
    refresh: 260ns                 # estimated
    turnaround: 3.2ns              # fitted to bandwidth
    write_batch: 2KiB              # fitted to bandwidth
    write_speed: 0.9               # fitted to bandwidth
  cp:
    processes: 11                  # documented
    launch_cycles: 100             # fitted to bandwidth
    wave_cycles: 5                 # fitted to bandwidth
    engine_backlog: 16             # fitted to bandwidth
    dispatch_latency: 150ns        # estimated
    completion_latency: 120ns      # estimated
    doorbell_latency: 9500ns       # fitted to dispatch, a residual
  sdma:
    engines: 2                     # documented
    xgmi_engines: 6                # documented
links:
  pcie:
    bandwidth: 31508MB/s           # documented
    payload: 128                   # fitted to copies
  xgmi:
    bandwidth: 46GB/s              # documented
  hive: 4                          # documented
  topology: mesh                   # documented
host:
  copy_call: 14400ns               # fitted to copies, a residual
