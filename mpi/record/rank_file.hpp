// One rank's file of a recording. Trouble with it is reported once, and never stops the program.
#pragma once

#include <xxhash.h>

#include <string>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::record {

class RankFile {
 public:
  RankFile(const std::string& folder, int rank, int ranks, unsigned long long run);
  RankFile(const RankFile&) = delete;
  RankFile& operator=(const RankFile&) = delete;

  void append(const trace::Event& event);
  void finish();

 private:
  void flush();
  void give_up();

  std::string path_;
  int file_;
  std::string pending_;
  XXH3_state_t hash_{};
};

}  // namespace pollab::record
