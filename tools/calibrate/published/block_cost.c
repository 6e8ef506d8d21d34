// What an MPI library spends on each block that Bruck's alltoall packs or unpacks, as MPICH runs
// it: every round describes the blocks that move with a new datatype. No message is sent.
//
//   mpicc -O2 block_cost.c -o block_cost && ./block_cost
#include <mpi.h>
#include <stdio.h>

enum { members = 1000, block_bytes = 8, trials = 20000 };

/// Returns how many blocks it packed or unpacked.
static int move_blocks(void) {
  static char blocks[members * block_bytes];
  static char packed[members * block_bytes];
  static int offsets[members];
  int moves = 0;
  for (int bit = 1; bit < members; bit *= 2) {
    int count = 0;
    for (int block = 0; block < members; ++block) {
      if (block & bit) offsets[count++] = block * block_bytes;
    }
    MPI_Datatype moving;
    MPI_Type_create_indexed_block(count, block_bytes, offsets, MPI_BYTE, &moving);
    MPI_Type_commit(&moving);
    int position = 0;
    MPI_Pack(blocks, 1, moving, packed, sizeof packed, &position, MPI_COMM_SELF);
    position = 0;
    MPI_Unpack(packed, sizeof packed, &position, blocks, 1, moving, MPI_COMM_SELF);
    MPI_Type_free(&moving);
    moves += 2 * count;
  }
  return moves;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double best_ns = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const double start_s = MPI_Wtime();
    const int moves = move_blocks();
    const double block_ns = (MPI_Wtime() - start_s) * 1e9 / moves;
    if (trial == 0 || block_ns < best_ns) best_ns = block_ns;
  }
  printf("%.2f ns a block, the best of %d trials\n", best_ns, trials);
  return MPI_Finalize();
}
