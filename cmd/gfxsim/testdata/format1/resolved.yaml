format: 1
name: "machine"                     # what results call this machine; a file's own name unless given
description: "Two small GPUs"       # one line for gfxsim list
gpus: 2                             # GPUs in the node
gpu:
  product: "AMD Instinct MI210"     # the name that programs see
  target: gfx90a                    # instruction set
  clock: 1500MHz                    # shader clock; every value in cycles counts its periods
  xcds: 1                           # compute dies, each with its own L2
  shader_engines: 8                 # shader engines in an XCD
  arrays: 1                         # shader arrays in an engine
  cus: 16                           # active compute units in an XCD, dealt evenly to its engines
  shared_memory: false              # the GPU's memory is the host's too, as on an APU
  memory_clock: 1600MHz             # the memory clock that programs see; dram.bandwidth sets the speed
  memory_bus: 4096                  # the width in bits of the memory bus that programs see
  simds: 4                          # SIMDs in a CU
  issue_period: 4                   # time between one SIMD's turns to issue: 4, or 1 on RDNA
  slots: 8                          # waves that a SIMD holds
  workgroups: 16                    # workgroups of several waves that a CU holds (its barriers)
  vgpr_file: 128KiB                 # vector registers of one SIMD, AGPRs included
  vgpr_grant: 2KiB                  # granule in which a wave is given vector registers
  sgprs: 800                        # scalar registers of one SIMD
  sharing: 2                        # CUs that share a scalar and an instruction cache
  alu:
    plain: 4                        # ordinary vector instruction
    fma32: 4                        # f32 fused multiply-add
    packed32: 4                     # packed f32
    mul32: 4                        # 32-bit integer multiply
    int64: 4                        # 64-bit integer shift, add or compare
    transcendental: 16              # f16 or f32 transcendental
    add64: 4                        # f64 add, compare or conversion
    mul64: 4                        # f64 multiply or fused multiply-add
    transcendental64: 16            # f64 transcendental
    slow_scalar: 8                  # saveexec or setreg
    taken_branch: 20                # from a taken branch to the wave's next instruction
    dependent: 0                    # further wait before a vector result can be used: 0, but 4 on RDNA
  lds:
    size: 64KiB                     # capacity for each CU; RDNA pools that of a pair
    grant: 512B                     # granule in which a workgroup is given LDS
    latency: 48                     # load-to-use, besides the time in the banks
    port: 64B                       # bytes a cycle between one SIMD and the LDS
    queue: 64                       # backlog of the banks at which issue stalls
  l1:
    size: 16KiB                     # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 16                        # associativity
    line: 64B                       # line size, a power of two
    latency: 120                    # what a hit here adds to the levels nearer the wave
    policy: "lru"                   # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
    width: 64B                      # bytes a cycle between the cache and the registers
    fill_width: 28B                 # bytes a cycle of lines that come from L2; width limits them too
    store_width: 64B                # bytes a cycle of store data
    lanes: 16                       # addresses handled in a cycle if they are of dwords, and adjacent and aligned or all the same
    pass: 4                         # other addresses that are handled together, in a cycle unless they meet in a tag or data bank: 4, or 32 on RDNA
    scattered: 1.75                 # least cycles for a pass of dwords that are not adjacent
    misses: 256                     # lines in flight to L2, reads and writes, at which issue stalls; each of the four tag banks holds a quarter
    queue: 64                       # backlog of the address unit at which issue stalls
    clauses: true                   # a wave's consecutive memory instructions enter that backlog together
  scalar_cache:
    size: 16KiB                     # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 4                         # associativity
    line: 64B                       # line size, a power of two
    latency: 48                     # what a hit here adds to the levels nearer the wave
    policy: "lru"                   # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
  instruction_cache:
    size: 32KiB                     # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 8                         # associativity
    line: 64B                       # line size, a power of two
    latency: 20                     # what a hit here adds to the levels nearer the wave
    policy: "lru"                   # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
  inbound_latency: 112              # least time for anything to reach a CU from outside: a fill, a launch, a preemption
  gl1:
    size: 0B                        # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 16                        # associativity
    line: 128B                      # line size, a power of two
    latency: 50                     # what a hit here adds to the levels nearer the wave
    policy: "lru"                   # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
  l2:
    size: 2MiB                      # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 16                        # associativity
    line: 128B                      # line size, a power of two
    latency: 124                    # what a hit here adds to the levels nearer the wave
    policy: "fifo"                  # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
    channels: 32                    # channels of one instance
    interleave: 256B                # bytes in one channel before the next, a power of two
    read_width: 96                  # bytes that a channel reads in a shader cycle
    write_width: 48                 # bytes that a channel writes in a shader cycle
    turnaround: 2.2                 # cycles that a channel loses when a write follows a read, or a read a write
    dirty_ways: 16                  # dirty lines that a set keeps; one more sends the oldest to memory
    placement: scattered            # how lines fall on sets: evenly at any stride; each 4 KiB page at random; or evenly, but each pair keeping its place within 16 lines
  l3:
    size: 0B                        # capacity of one instance; 0 leaves out a level that is optional (gl1, l3)
    ways: 16                        # associativity
    line: 128B                      # line size, a power of two
    latency: 300                    # what a hit here adds to the levels nearer the wave
    policy: "lru"                   # replacement policy: lru, fifo, random, or one registered with memory.RegisterPolicy
    channels: 128                   # channels of one instance
    interleave: 256B                # bytes in one channel before the next, a power of two
    read_width: 64                  # bytes that a channel reads in a shader cycle
    write_width: 64                 # bytes that a channel writes in a shader cycle
    turnaround: 0                   # cycles that a channel loses when a write follows a read, or a read a write
    dirty_ways: 16                  # dirty lines that a set keeps; one more sends the oldest to memory
    placement: even                 # how lines fall on sets: evenly at any stride; each 4 KiB page at random; or evenly, but each pair keeping its place within 16 lines
  dram:
    size: 64GiB                     # capacity
    bandwidth: 800GB/s              # peak of all channels together
    efficiency: 0.84                # share of the peak that a stream of reads gets
    write_speed: 1.09               # speed of a stream of writes, over that of reads
    turnaround: 600ps               # what a channel loses when a write follows a read or a read a write, averaged over the controller's batches
    refresh: 260ns                  # how long a channel holds reads back for refresh, once in 4.2 us
    channels: 32                    # independent channels
    interleave: 256B                # bytes in one channel before the next, a power of two
    banks: 64                       # banks in a channel
    row: 2KiB                       # row buffer size, a power of two
    latency: 158ns                  # what a read of an open row adds to the caches
    row_miss: 28ns                  # what opening a row adds (tRP + tRCD)
    row_cycle: 45ns                 # least time between two rows of one bank (tRC)
  tlb:
    page: 2MiB                      # device memory that one entry covers, a power of two
    host_page: 2MiB                 # host memory that one entry covers, a power of two
    l1_entries: 32                  # entries of a CU's TLB (UTCL1); a multiple of 16 if over 16
    l2_entries: 4096                # entries of an XCD's TLB (UTCL2); a multiple of 16 if over 16
    l2_latency: 80                  # what a miss in the CU's TLB adds
    walk: 400ns                     # what a miss in both adds
    walkers: 64                     # page walks that an XCD runs at once
  gl1_width: 512                    # bytes that a gl1 delivers in a shader cycle
  fabric_bandwidth: 3500GB/s        # from memory to one XCD's L2
  fabric_write_bandwidth: 3500GB/s  # from one XCD's L2 to memory
  write_buffer: 250ns               # backlog of L2's write-backs at which stores start to wait
  store_cycles: 70                  # how much longer L2 takes to acknowledge a store than to answer a load
  atomic_cycles: 4                  # an L2 channel's time for one atomic on each word of a line
  cp:
    pipes: 4                        # pipes; each launches the workgroups of one queue at a time
    slots: 24                       # hardware queues for user queues, dealt to the pipes in turn: 24, but 8 on RDNA
    policy: "hardware"              # which queues are mapped: hardware, preemptive-priority, or a policy that the program registered
    processes: 11                   # processes whose queues can be mapped at once
    quantum: 1ms                    # how long a set of queues stays mapped when not all fit
    pipe_quantum: 1ms               # how long a queue keeps its pipe while another of its priority waits
    cwsr: true                      # preemption saves waves; if false, and always on gfx7, it waits for them to end
    preempt_timeout: 9s             # how long the driver waits for a preemption before it resets the GPU
    doorbell_latency: 5400ns        # from the host's doorbell write until the ring is read
    prefetch: 8                     # packets that are read ahead from a ring
    packet_latency: 300ns           # firmware's time to decode any packet
    dispatch_latency: 150ns         # from a kernel's start timestamp to its first workgroup
    completion_latency: 120ns       # from a kernel's last wave to its release fence
    workgroup_cycles: 2.05          # cycles between two workgroups that a pipe sends to one XCD
    wave_cycles: 4.2                # cycles between two waves that one shader engine starts
    launch_cycles: 100              # from finding room for a workgroup until it is sent there
    engine_backlog: 16              # workgroups of a kernel that may wait in a full shader engine before its pipe stalls
    unmap_latency: 2us              # firmware's time from a preemption request until waves are told to stop
    map_latency: 2us                # firmware's time to load a preempted queue into a slot
    trap_cycles: 600                # the trap handler's own time to save or restore a wave, besides its memory traffic
    save_window: 256KiB             # bytes of saves and restores that may be in flight
    reset_latency: 500ms            # how long a GPU reset takes
    runlist: true                   # creating, changing or destroying one queue preempts all of them; false on gfx11 and Hawaii
    stale_sgprs: false              # scalar registers that a launch does not set hold junk instead of 0, so that a load through one may fault; always so on gfx11
  sdma:
    engines: 2                      # engines for the host link
    xgmi_engines: 3                 # further engines, for xGMI peers
    queues: 8                       # rings that one engine serves in turn
    upload_engine: 0                # the engine for uploads, modulo engines; the next takes downloads and PCIe peer copies
    bandwidth: 50800MB/s            # most that one engine copies
    burst: 32KiB                    # bytes that an engine asks of memory at once
    in_flight: 160KiB               # bytes that an engine may have asked for and not yet written; at least burst
    wake: 1us                       # from a doorbell to an idle engine's first fetch
    packet: 100ns                   # decoding one packet
    setup: 4400ns                   # starting the copy pipeline when it is empty, with its first address translations
host:
  dram:
    size: 512GiB                    # capacity
    bandwidth: 204800MB/s           # peak of all channels together
    efficiency: 0.8                 # share of the peak that a stream of reads gets
    write_speed: 1                  # speed of a stream of writes, over that of reads
    turnaround: 0ps                 # what a channel loses when a write follows a read or a read a write, averaged over the controller's batches
    refresh: 0ps                    # how long a channel holds reads back for refresh, once in 4.2 us
    channels: 8                     # independent channels
    interleave: 256B                # bytes in one channel before the next, a power of two
    banks: 32                       # banks in a channel
    row: 8KiB                       # row buffer size, a power of two
    latency: 90ns                   # what a read of an open row adds to the caches
    row_miss: 28ns                  # what opening a row adds (tRP + tRCD)
    row_cycle: 46ns                 # least time between two rows of one bank (tRC)
  call: 100ns                       # entering and leaving any runtime call
  copy_call: 2us                    # what a copy adds to call, to look up its pointers and build its command
  wake: 1500ns                      # from a signal's change until the thread that waits for it runs again
  memcpy: 12GB/s                    # one thread copying within host memory
  bar_write: 6GB/s                  # one thread storing into a GPU's memory, write-combined
  pin: 25us                         # the system calls that lock a range and map it for the GPU
  pin_page: 30ns                    # what each 4 KiB page adds to pin
  unpin: 15us                       # the system calls that undo a pin
  unpin_page: 10ns                  # what each 4 KiB page adds to unpin
links:
  pcie:
    bandwidth: 31508MB/s            # each way, before packet overhead
    latency: 350ns                  # one way
    payload: 256B                   # most data in one packet, a power of two
    header: 25                      # bytes of framing, header and checksum on each packet
    reply: 58                       # bytes that each packet puts on the opposite direction: its read request, acknowledgement and credits
    down_header: 0                  # header bytes added to each packet towards the GPU by a host that answers reads in smaller pieces
  pcie_peers: true                  # whether GPUs that no xGMI path joins can reach each other's memory over PCIe
  large_bar: true                   # whether the CPU can address all of a GPU's memory
  xgmi:
    bandwidth: 64GB/s               # each way, before packet overhead
    latency: 250ns                  # one way
    payload: 64B                    # most data in one packet, a power of two
    header: 14                      # bytes of framing, header and checksum on each packet
    reply: 2                        # bytes that each packet puts on the opposite direction: its read request, acknowledgement and credits
  hive: 4                           # consecutive GPUs that the topology joins; further GPUs form further hives
  topology: "mesh"                  # xGMI within a hive: none, mesh, ring or pairs such as 0-1 0-2; each may end in x2, x4... for parallel links
  socket:
    bandwidth: 28GB/s               # each way, before packet overhead
    latency: 100ns                  # one way
    payload: 64B                    # most data in one packet, a power of two
    header: 16                      # bytes of framing, header and checksum on each packet
    reply: 16                       # bytes that each packet puts on the opposite direction: its read request, acknowledgement and credits
  gpus_per_socket: 4                # consecutive GPUs on one socket
  host_socket: 0                    # the socket that runs the program and holds its memory
runtime:
  profile: hcc-2016                 # the release whose behaviour the other runtime values start from
  launch: 700ns                     # what a kernel launch adds to host.call, up to the doorbell
  after_launch: 0ps                 # what a launch takes once it has rung the doorbell
  graph_node: 200ns                 # what each node adds to the launch of a graph
  record: 0ps                       # what recording an event adds to host.call
  allocate: 10us                    # what an allocation adds to host.call
  hardware_queues: 4                # queues that the streams of one device and priority share
  queue_packets: 4096               # packets in a queue's ring, a power of two
  null_stream_sync: host            # how the null stream and blocking streams wait for each other
  launch_blocking: false            # every launch waits for its kernel
  command_buffers: 8                # buffers that a queue reuses in turn for kernel arguments
  command_buffer_size: 64KiB        # bytes in each, a multiple of 4KiB
  kernargs: host                    # the memory that holds kernel arguments; auto is device on gfx942 and host elsewhere
  resource_cache: 64MiB             # most memory of released resources (OpenCL buffers) that is kept for reuse
  stack_size: 1KiB                  # stack of a work-item whose kernel recurses or calls through pointers
  printf_buffer: 1MiB               # what one launch may print through a buffer; the rest is dropped
  preferred_workgroup: 256          # work-items in a group when an OpenCL launch names no size
  split_workgroup: false            # OpenCL tells the preferred work-group size from the maximum of 1024; if false, the preferred size is the maximum
  build: 2222                       # build number in the AMD-APP version string
  legacy_properties: true           # device properties are filled in as HIP did in 2016
  non_coherent_memory: false        # OpenCL reports no shared virtual memory, as under OPENCL_USE_NC_MEMORY_POLICY
  staging:
    strategy: staged                # how pageable memory moves; cpu needs links.large_bar, and leaves downloads staged
    size: 64KiB                     # bytes in one staging buffer
    buffers: 2                      # staging buffers for each direction of a device
    cpu_below: 65336B               # by size: the CPU stores a smaller upload through the large BAR
    upload_pin_above: 1MiB          # by size: a larger upload is pinned in place
    download_pin_above: 4MiB        # by size: a larger download is pinned in place
    pin_piece: 4TiB                 # most that is pinned at once
    async_upload: false             # whether a staged hipMemcpyAsync upload returns once the CPU has filled the buffers
    peer_size: 64KiB                # bytes in one buffer of a copy between GPUs that goes through the host
    peer_buffers: 2                 # buffers of such a copy
  copy:
    sdma: on                        # whether SDMA engines copy, or blit kernels (HSA_ENABLE_SDMA); auto is off on gfx700 and gfx8
    blit_up_to: 0B                  # a copy up to this size is a blit kernel, pageable memory pinned first (GPU_FORCE_BLIT_COPY_SIZE)
    rings: 1                        # rings that a process has on one engine, dealt to streams; in one ring a waiting copy holds up those behind it
    submit: 1us                     # host time to write one DMA's packets and ring the doorbell
    local_sdma_below: 1MiB          # a smaller asynchronous copy within a GPU uses SDMA instead of a blit kernel
    device_blocks: true             # whether hipMemcpy and hipMemset wait when only device memory is involved
    peer_rule: enabled              # when a copy between GPUs is direct: if the topology allows, or only once access is enabled
    peer_engine: stream             # whose SDMA engine makes a direct copy between GPUs
    peer_blit_up_to: 0B             # a direct copy between GPUs up to this size is a blit kernel (ROC_P2P_SDMA_SIZE)
    link_blit_groups: 16            # most workgroups of a blit kernel that crosses a link
    stage_peers: false              # send every copy between GPUs through the host (HIP_FORCE_P2P_HOST bit 0)
    hide_peers: false               # make hipDeviceCanAccessPeer answer no (HIP_FORCE_P2P_HOST bit 1)
