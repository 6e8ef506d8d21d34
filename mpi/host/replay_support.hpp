// What the player needs of pollab's MPI library beyond MPI.
#pragma once

#include <cstdint>

extern "C" {

/// A gap of the trace. Unless it is part of a wait, it tells the simulator that the tests around it
/// must all be made.
void pollab_mpi_spend(std::int64_t picoseconds, bool asleep, bool is_part_of_wait);

/// Makes a communicator of these ranks of the job, with no communication. All must give the same
/// `number`, which no other such communicator of theirs has. Returns an MPI_Comm.
int pollab_mpi_assume_comm(const int* members, int size, int number);
}
