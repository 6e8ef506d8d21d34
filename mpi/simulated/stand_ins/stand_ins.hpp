// The C library's functions that would end, stop or time the whole simulator, or mix its ranks.
#pragma once

#include "pollab/mpi/simulated/image.hpp"

namespace pollab::mpi {

class RankHost;

[[nodiscard]] StandIns stand_ins_for(const ElfFile& program);

/// Comes before the program is loaded. Only rank 0 has the job's standard input.
void withhold_input();
/// Comes after it. Gives each rank its own standard streams.
void watch_streams(const Image& image);
/// Comes after it too. Gives each rank its own environment.
void watch_environment();
/// For rank 0, before its program starts.
void grant_input(RankHost& rank);

}  // namespace pollab::mpi
