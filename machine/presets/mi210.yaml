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
  store_cycles: 70                 # fitted
  flush_cycles: 580                # estimated
  bypass_cycles: 62                # fitted
  write_buffer: 220ns              # fitted
  alu:
    mul32: 4                       # documented
    add64: 4                       # documented
    mul64: 4                       # documented
    fma16: 8                       # fitted
  lds:
    latency: 48                    # fitted
  scalar_cache:
    latency: 48                    # fitted
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 120                   # fitted
    clauses: true                  # fitted
    fill_width: 28                 # fitted
    queue: 512                     # fitted
  l2:
    size: 8MiB                     # documented
    line: 128                      # documented
    channels: 32                   # documented
    interleave: 256                # documented
    read_width: 96                 # fitted
    latency: 124                   # fitted
    placement: scattered           # fitted
    write_width: 48                # fitted
    turnaround: 2.2                # fitted
  dram:
    size: 64GiB                    # documented
    bandwidth: 1638GB/s            # documented
    efficiency: 0.84               # fitted
    channels: 32                   # estimated
    latency: 158ns                 # fitted
    write_speed: 1.09              # fitted
    refresh: 260ns                 # estimated
    turnaround: 0.6ns              # fitted
    write_batch: 12KiB             # fitted
  cp:
    processes: 11                  # documented
    launch_cycles: 100             # fitted
    wave_cycles: 4.2               # fitted
    workgroup_cycles: 2.05         # fitted
    engine_backlog: 16             # fitted
    dispatch_latency: 150ns        # fitted
    completion_latency: 120ns      # fitted
    doorbell_latency: 5400ns       # fitted
  sdma:
    engines: 2                     # documented
    xgmi_engines: 3                # documented
    bandwidth: 50800MB/s           # fitted
    setup: 4400ns                  # fitted
links:
  pcie:
    bandwidth: 31508MB/s           # documented
    header: 25                     # fitted
    reply: 33                      # fitted
  xgmi:
    bandwidth: 64GB/s              # fitted
    header: 14                     # fitted
    reply: 2                       # fitted
  hive: 4                          # estimated
  topology: mesh                   # estimated
  gpus_per_socket: 4               # estimated
  socket:
    bandwidth: 28GB/s              # fitted
