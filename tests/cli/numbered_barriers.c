/* Builds with different VERSIONs say so, and take different times. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  printf("version %d at %s\n", VERSION, argv[0]);
  for (int barrier = 0; barrier < VERSION; ++barrier) MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
