// A profiling library whose MPI_Send first goes BLOCKS times round a loop of one basic block.
#include <mpi.h>

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  for (int block = 0; block < BLOCKS; ++block) __asm__ volatile("");
  return PMPI_Send(buffer, count, type, peer, tag, comm);
}
