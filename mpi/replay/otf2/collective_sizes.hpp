// Score-P keeps no counts of a collective, only the bytes that each rank would send and receive if
// every member talked to every other, itself included unless the call was in place. This works the
// counts out again.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "pollab/mpi/replay/otf2/archive.hpp"
#include "pollab/mpi/replay/prepare/scratch_file.hpp"

namespace pollab::trace::otf2 {

/// For a collective whose blocks are all alike.
[[nodiscard]] std::int64_t block_bytes_of(const Record& collective, std::int64_t size);

/// What all members noted of each collective whose blocks differ.
class IrregularTotals {
 public:
  /// Reads the whole archive.
  explicit IrregularTotals(const std::filesystem::path& anchor);

  /// Fills in the sizes of the communicator's `index`th such collective, from 0.
  void fill(Event& event, std::uint32_t comm, std::size_t index, std::size_t self,
            std::size_t size);

 private:
  ScratchFile scratch_;
  /// Where each collective's row begins, by communicator.
  std::map<std::uint32_t, std::vector<std::uint64_t>> rows_;
};

}  // namespace pollab::trace::otf2
