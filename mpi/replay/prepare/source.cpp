#include "pollab/mpi/replay/prepare/source.hpp"

#include <fmt/core.h>

#include "pollab/engine/errors.hpp"

namespace pollab::trace {

std::string Place::text() const {
  return fmt::format("rank {}, event {}{}", rank, number,
                     line > 0 ? fmt::format(" (line {})", line) : "");
}

void Place::refuse(const std::string& cause) const {
  throw InputError{text() + ": " + cause};
}

std::string cannot_replay(const std::string& call) {
  return fmt::format("pollab cannot replay {}, and a time without it would be wrong", call);
}

}  // namespace pollab::trace
