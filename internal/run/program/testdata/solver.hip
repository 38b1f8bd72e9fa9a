// Each MPI rank fills a buffer on its own GPU, reads its neighbour's through IPC, and all sum what they read.
#include <hip/hip_runtime.h>
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>

#define OK(call) ((call) == hipSuccess ? 0 : MPI_Abort(MPI_COMM_WORLD, __LINE__))

__global__ void fill(int *to, int value) { to[threadIdx.x] = value; }

int main(int argc, char **argv) {
  int rank, size, *own, *theirs, value, total;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  OK(hipSetDevice(rank));
  OK(hipMalloc(&own, 64 * sizeof *own));
  fill<<<1, 64>>>(own, 1 << rank);
  OK(hipDeviceSynchronize());

  hipIpcMemHandle_t sent, received;
  OK(hipIpcGetMemHandle(&sent, own));
  MPI_Sendrecv(&sent, sizeof sent, MPI_BYTE, (rank + 1) % size, 0, &received, sizeof received, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  OK(hipIpcOpenMemHandle((void **)&theirs, received, hipIpcMemLazyEnablePeerAccess));
  OK(hipMemcpy(&value, theirs + 63, sizeof value, hipMemcpyDeviceToHost));
  MPI_Allreduce(&value, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", total);
  MPI_Finalize();
}
