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
  fabric_bandwidth: 712GB/s        # fitted
  fabric_write_bandwidth: 615GB/s  # fitted
  store_cycles: 35                 # fitted
  write_buffer: 210ns              # fitted
  flush_cycles: 580                # fitted
  bypass_cycles: 62                # fitted
  memory_atomic: 9200ps            # fitted
  alu:
    mul32: 4                       # documented
    add64: 4                       # documented
    mul64: 4                       # documented
    fma16: 8                       # fitted
  lds:
    latency: 48                    # fitted
    port: 48                       # fitted
  scalar_cache:
    latency: 44                    # fitted
  l1:
    size: 32KiB                    # documented
    line: 128                      # documented
    width: 64                      # fitted
    latency: 112                   # fitted
    queue: 512                     # fitted
  instruction_cache:
    size: 64KiB                    # documented
  l2:
    size: 4MiB                     # documented
    line: 128                      # documented
    channels: 16                   # documented
    interleave: 128                # estimated
    read_width: 110                # fitted
    write_width: 64                # documented
    latency: 93                    # fitted
    dirty_ways: 8                  # fitted
    placement: aligned             # fitted
    turnaround: 1.7                # fitted
  l3_clock: 2100MHz                # estimated
  l3:
    size: 256MiB                   # documented
    channels: 128                  # documented
    read_width: 20.2               # fitted
    latency: 242                   # fitted
    turnaround: 4.2                # fitted
    write_width: 18.3              # fitted
  dram:
    size: 192GiB                   # documented
    bandwidth: 5325GB/s            # documented
    efficiency: 0.755              # fitted
    channels: 128                  # documented
    interleave: 256                # estimated
    latency: 130ns                 # fitted
    refresh: 260ns                 # estimated
    write_batch: 8KiB              # fitted
  cp:
    processes: 11                  # documented
    launch_cycles: 70              # fitted
    wave_cycles: 4.2               # fitted
    workgroup_cycles: 6            # fitted
    completion_latency: 400ns      # fitted
    dispatch_latency: 550ns        # fitted
    engine_backlog: 16             # fitted
  sdma:
    engines: 2                     # documented
    xgmi_engines: 14               # documented
    upload_engine: 1               # documented
    bandwidth: 56500MB/s           # fitted
    in_flight: 192KiB              # estimated
host:
  wake: 3500ns                     # fitted
  dram:
    bandwidth: 307GB/s             # estimated
links:
  pcie:
    bandwidth: 63015MB/s           # documented
    header: 18                     # fitted
    down_header: 19                # fitted
  xgmi:
    bandwidth: 64GB/s              # documented
    header: 20                     # fitted
    reply: 4                       # fitted
  hive: 8                          # documented
  topology: mesh                   # documented
runtime:
  launch: 1500ns                   # fitted
  record: 1800ns                   # fitted
  after_launch: 700ns              # fitted
