// Prints where the launcher has put each rank. With a number, the last rank aborts with that code.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc > 1 && rank == size - 1) MPI_Abort(MPI_COMM_WORLD, atoi(argv[1]));

  char node[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_processor_name(node, &length);
  MPI_Comm neighbours;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  int sharing = 0;
  MPI_Comm_size(neighbours, &sharing);
  int* part = NULL;
  int has_part = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &part, &has_part);
  const char* word = getenv("WORD");
  printf("rank=%d size=%d node=%s sharing=%d part=%d word=%s\n", rank, size, node, sharing,
         has_part ? *part : -1, word != NULL ? word : "");
  MPI_Finalize();
  return 0;
}
