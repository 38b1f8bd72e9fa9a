# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps a default, which is
# an estimate. `gfxsim show mi50 --resolved` prints them all.
format: 1
description: Instinct MI50 (Vega 20), GCN 5
gpu:
  product: AMD Instinct MI50
  memory_clock: 1000MHz            # estimated
  memory_bus: 4096                 # estimated
  target: gfx906                   # documented
  clock: 1725MHz                   # estimated
  shader_engines: 4                # documented
  cus: 60                          # documented
  slots: 10                        # documented
  vgpr_file: 64KiB                 # documented
  vgpr_grant: 1KiB                 # documented
  sharing: 3                       # documented
  store_cycles: 50                 # estimated
  alu:
    mul32: 8                       # fitted to peak
    int64: 8                       # estimated
    add64: 8                       # estimated
    mul64: 8                       # fitted to peak
    transcendental64: 32           # estimated
    fma16: 8                       # fitted to peak
  l1:
    size: 16KiB                    # documented
    line: 64                       # documented
    latency: 116                   # estimated
  l2:
    size: 4MiB                     # documented
    line: 64                       # documented
    channels: 16                   # documented
    read_width: 64                 # documented
    latency: 110                   # estimated
    placement: scattered           # estimated
  dram:
    size: 32GiB                    # documented
    bandwidth: 1024GB/s            # estimated
    efficiency: 0.795              # fitted to bandwidth
    channels: 32                   # estimated
    latency: 122ns                 # fitted to latency
    refresh: 260ns                 # estimated
  cp:
    processes: 11                  # documented
    launch_cycles: 100             # estimated
    engine_backlog: 16             # estimated
    doorbell_latency: 9500ns       # fitted to dispatch, a residual
  sdma:
    engines: 2                     # documented
    queues: 8                      # documented
    setup: 3600ns                  # fitted to copies
links:
  pcie:
    bandwidth: 31508MB/s           # estimated
  gpus_per_socket: 4               # estimated
  socket:
    bandwidth: 28500MB/s           # fitted to copies
    header: 22                     # fitted to copies
