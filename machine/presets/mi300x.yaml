# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show mi300x --resolved` prints them all.
format: 1
description: Instinct MI300X, CDNA 3
gpu:
  product: AMD Instinct MI300X
  memory_clock: 1300MHz            # documented
  memory_bus: 8192                 # documented
  target: gfx942                   # documented
  clock: 2100MHz                   # documented
  xcds: 8                          # documented
  shader_engines: 4                # documented
  cus: 38                          # documented
  slots: 8                         # documented
  vgpr_file: 128KiB                # documented
  vgpr_grant: 2KiB                 # documented
  sharing: 2                       # documented
  fabric_bandwidth: 712GB/s        # fitted to bandwidth
  fabric_write_bandwidth: 615GB/s  # fitted to bandwidth
  store_cycles: 35                 # fitted to bandwidth
  flush_cycles: 580                # fitted to copies
  probe_cycles: 2                  # fitted to programs
  bypass_cycles: 62                # fitted to latency
  memory_atomic: 9200ps            # fitted to atomics
  instruction_prefetch: 2          # fitted to counters
  alu:
    mul32: 4                       # documented
    add64: 4                       # documented
    mul64: 4                       # documented
    fma16: 8                       # fitted to instructions
  lds:
    latency: 48                    # fitted to latency
    port: 48                       # fitted to lds
  scalar_cache:
    latency: 44                    # fitted to latency
  l1:
    size: 32KiB                    # documented
    line: 128                      # documented
    width: 64                      # fitted to bandwidth
    latency: 112                   # fitted to latency
    queue: 512                     # fitted to bandwidth
  instruction_cache:
    size: 64KiB                    # documented
  l2:
    size: 4MiB                     # documented
    line: 128                      # documented
    channels: 16                   # documented
    interleave: 128                # estimated
    read_width: 110                # fitted to bandwidth
    write_width: 64                # documented
    latency: 93                    # fitted to latency
    dirty_ways: 8                  # fitted to bandwidth
    placement: aligned             # fitted to bandwidth
    turnaround: 1.7                # fitted to bandwidth
  l3_clock: 2100MHz                # estimated
  l3:
    size: 256MiB                   # documented
    channels: 128                  # documented
    read_width: 20.2               # fitted to bandwidth
    latency: 242                   # fitted to latency
    turnaround: 4.2                # fitted to bandwidth
    write_width: 18.3              # fitted to bandwidth
  dram:
    size: 192GiB                   # documented
    bandwidth: 5325GB/s            # documented
    efficiency: 0.755              # fitted to bandwidth
    channels: 128                  # documented
    interleave: 256                # estimated
    latency: 130ns                 # fitted to latency
    refresh: 260ns                 # estimated
    write_batch: 8KiB              # fitted to bandwidth
  cp:
    processes: 11                  # documented
    launch_cycles: 70              # fitted to programs
    workgroup_cycles: 6            # fitted to programs
    completion_latency: 400ns      # fitted to programs
    dispatch_latency: 550ns        # fitted to programs
    engine_backlog: 16             # fitted to programs
  sdma:
    engines: 2                     # documented
    xgmi_engines: 14               # documented
    upload_engine: 1               # documented
    bandwidth: 56500MB/s           # fitted to copies
    in_flight: 192KiB              # estimated
host:
  dram:
    bandwidth: 307GB/s             # estimated
links:
  pcie:
    bandwidth: 63015MB/s           # documented
  xgmi:
    bandwidth: 64GB/s              # documented
    header: 20                     # fitted to peers
  hive: 8                          # documented
  topology: mesh                   # documented
runtime:
  launch: 1500ns                   # fitted to programs
  record: 1800ns                   # fitted to programs
  after_launch: 700ns              # fitted to programs
  sync_residual: 2us               # fitted to dispatch, a residual
