// One step of all-pairs gravity, one body to a work-item. A body is a position, with its mass in w.
// Division and square root are rounded correctly, as they are by default in HIP.
// options: -cl-fp32-correctly-rounded-divide-sqrt
#define TILE 256

__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void nbody(global const float4 *bodies, global float4 *moved, global float4 *velocities, int n, float dt,
                  float softening) {
  local float4 tile[TILE];
  int i = get_global_id(0), lane = get_local_id(0);
  float4 self = bodies[i];

  float3 acceleration = 0;
  for (int start = 0; start < n; start += TILE) {
    tile[lane] = bodies[start + lane];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
    for (int j = 0; j < TILE; j++) {
      float4 other = tile[j];
      float3 d = other.xyz - self.xyz;
      float nearness = 1 / sqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
      acceleration += other.w * nearness * nearness * nearness * d;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  float3 velocity = velocities[i].xyz + dt * acceleration;
  self.xyz += dt * velocity;
  velocities[i] = (float4){velocity.x, velocity.y, velocity.z, 0};
  moved[i] = self;
}
