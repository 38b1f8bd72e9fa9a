// The runtime's own copy and fill kernels. They take their launch shape as
// arguments, so that they need neither hidden arguments nor a device library.

#define GROUP(d) __builtin_amdgcn_workgroup_id_##d()
#define ITEM(d) __builtin_amdgcn_workitem_id_##d()
#define UP_TO(n) __attribute__((amdgpu_flat_work_group_size(1, n)))

typedef uint unaligned_uint __attribute__((aligned(1)));

// Work-items stride over the whole elements, and the first few take the bytes that are left.
#define COPY(name, T, lanes)                                                                        \
  kernel UP_TO(lanes) void name(global uchar *dst, global const uchar *src, ulong n, uint stride) { \
    uint id = GROUP(x) * lanes + ITEM(x);                                                           \
    ulong whole = n / sizeof(T);                                                                    \
    for (ulong i = id; i < whole; i += stride) ((global T *)dst)[i] = ((global const T *)src)[i];   \
    if (id < n % sizeof(T)) dst[whole * sizeof(T) + id] = src[whole * sizeof(T) + id];              \
  }

COPY(blit_copy_aligned, uint4, 512)
COPY(blit_copy, unaligned_uint, 1024)

// A pattern repeats every four bytes of the address.
static uchar byte_at(global uchar *p, uint pattern) { return pattern >> ((ulong)p & 3) * 8; }

kernel UP_TO(256) void blit_fill(global uchar *dst, ulong n, uint stride, uint pattern) {
  uint id = GROUP(x) * 256 + ITEM(x);
  ulong head = -(ulong)dst & 15;
  if (head > n) head = n;
  ulong whole = (n - head) / 16;
  for (ulong i = id; i < whole; i += stride) ((global uint4 *)(dst + head))[i] = pattern;
  if (id < n - whole * 16) {
    global uchar *p = dst + id + (id < head ? 0 : whole * 16);
    *p = byte_at(p, pattern);
  }
}

// A work-item takes one element of a box, in workgroups of 256 whose rows are 1 << shift wide.
#define BOX(size, T)                                                                                \
  kernel void blit_copy_box##size(global uchar *dst, ulong pitch, ulong slice, uint shift,          \
                                  global const uchar *src, ulong src_pitch, ulong src_slice) {      \
    ulong x = (GROUP(x) << shift) + ITEM(x), y = (GROUP(y) << (8 - shift)) + ITEM(y), z = GROUP(z); \
    ((global T *)(dst + y * pitch + z * slice))[x] =                                                \
        ((global const T *)(src + y * src_pitch + z * src_slice))[x];                               \
  }                                                                                                 \
  kernel void blit_fill_box##size(global uchar *dst, ulong pitch, ulong slice, uint shift,          \
                                  uint pattern) {                                                   \
    ulong x = (GROUP(x) << shift) + ITEM(x), y = (GROUP(y) << (8 - shift)) + ITEM(y), z = GROUP(z); \
    global uchar *p = dst + y * pitch + z * slice + x * size;                                       \
    *(global T *)p = (T)(size == 1 ? byte_at(p, pattern) : pattern);                                \
  }

BOX(1, uchar)
BOX(4, uint)
BOX(16, uint4)
