# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show mi210 --resolved` prints them all.
format: 1
description: Instinct MI210, CDNA 2
gpu:
  product: AMD Instinct MI210
  memory_clock: 1600MHz            # documented
  memory_bus: 4096                 # documented
  target: gfx90a                   # documented
  clock: 1700MHz                   # documented
  shader_engines: 8                # documented
  cus: 104                         # documented
  slots: 8                         # documented
  vgpr_file: 128KiB                # documented
  vgpr_grant: 2KiB                 # documented
  sharing: 2                       # documented
  store_cycles: 70                 # fitted to bandwidth
  flush_cycles: 580                # estimated
  bypass_cycles: 62                # fitted to latency
  write_buffer: 220ns              # fitted to bandwidth
  instruction_prefetch: 1          # fitted to counters
  alu:
    mul32: 4                       # documented
    add64: 4                       # documented
    mul64: 4                       # documented
    fma16: 8                       # fitted to peak
  scalar_cache:
    latency: 48                    # fitted to latency
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 120                   # fitted to latency
    clauses: true                  # fitted to bandwidth
    fill_width: 28                 # fitted to bandwidth
    queue: 512                     # fitted to bandwidth
  l2:
    size: 8MiB                     # documented
    line: 128                      # documented
    channels: 32                   # documented
    interleave: 256                # documented
    read_width: 96                 # fitted to bandwidth
    latency: 124                   # fitted to latency
    placement: scattered           # fitted to bandwidth
    write_width: 48                # fitted to bandwidth
    dirty_ways: 5                  # fitted to counters
    turnaround: 2.2                # fitted to bandwidth
  dram:
    size: 64GiB                    # documented
    bandwidth: 1638GB/s            # documented
    efficiency: 0.84               # fitted to bandwidth
    channels: 32                   # estimated
    latency: 158ns                 # fitted to latency
    write_speed: 1.09              # fitted to bandwidth
    refresh: 260ns                 # estimated
    write_batch: 12KiB             # fitted to bandwidth
  cp:
    processes: 11                  # documented
    launch_cycles: 100             # fitted to dispatch
    engine_backlog: 16             # fitted to dispatch
    dispatch_latency: 150ns        # fitted to dispatch
    completion_latency: 120ns      # fitted to dispatch
    doorbell_latency: 5400ns       # fitted to dispatch, a residual
  sdma:
    engines: 2                     # documented
    xgmi_engines: 3                # documented
    bandwidth: 50800MB/s           # fitted to copies
    setup: 4400ns                  # fitted to copies
links:
  pcie:
    bandwidth: 31508MB/s           # documented
  xgmi:
    bandwidth: 64GB/s              # fitted to peers
  hive: 4                          # estimated
  topology: mesh                   # estimated
  gpus_per_socket: 4               # estimated
  socket:
    bandwidth: 28GB/s              # fitted to copies
runtime:
  copy:
    host_wait_below: 24KiB         # documented
