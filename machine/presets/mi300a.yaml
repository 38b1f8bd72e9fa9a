# Each value is documented (by AMD, LLVM or the driver), fitted (to published
# measurements) or estimated. A key that is left out keeps its value in mi300x. `gfxsim show mi300a --resolved` prints them all.
format: 1
extends: mi300x
description: Instinct MI300A APU, CDNA 3, on HBM shared with the host
gpu:
  product: AMD Instinct MI300A
  xcds: 6                          # documented
  shared_memory: true              # documented
  fabric_write_bandwidth: 510GB/s  # fitted to bandwidth
  fabric_reads: 920                # fitted to bandwidth
  write_buffer: 280ns              # fitted to bandwidth
  l3:
    turnaround: 5.4                # fitted to bandwidth
    placement: scattered           # fitted to bandwidth
  dram:
    size: 128GiB                   # documented
    efficiency: 0.66               # fitted to bandwidth
    latency: 112ns                 # fitted to latency
    write_speed: 0.78              # fitted to bandwidth
  sdma:
    xgmi_engines: 10               # estimated
    bandwidth: 58050MB/s           # fitted to copies
    setup: 1500ns                  # fitted to copies
    poll: 2700ns                   # fitted to host-copies
  tlb:
    walk: 165ns                    # fitted to atomics
    l1_misses: 11                  # fitted to atomics
host:
  memcpy: 27GB/s                   # fitted to host-copies
  copy_call: 200ns                 # fitted to host-copies, a residual
  repin: 4us                       # fitted to host-copies
links:
  pcie:
    latency: 150ns                 # estimated
  hive: 4                          # documented
  topology: meshx2                 # documented
runtime:
  copy:
    blit_residual: 16500ns         # fitted to host-copies, a residual
  sync_residual: 12us              # fitted to programs, a residual
