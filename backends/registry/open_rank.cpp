#include "pollab/backends/registry/open_rank.hpp"

#include <algorithm>

#include "listed_backends.hpp"
#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

struct RankOpener {
  std::string_view backend;
  decltype(RankProcesses::open_endpoint) open_endpoint;
};

/// Picked out while compiling, so that no other part of an entry reaches the linker.
constexpr auto rank_openers = [] {
  std::array<RankOpener, listed_backends.size()> openers{};
  std::ranges::transform(listed_backends, openers.begin(), [](const BackendEntry& entry) {
    return RankOpener{entry.name, entry.processes.open_endpoint};
  });
  return openers;
}();

}  // namespace

std::shared_ptr<Endpoint> open_rank_on(std::string_view backend, launch::Bootstrap& bootstrap,
                                       const EngineConfig& engine, const std::string& settings) {
  for (const RankOpener& opener : rank_openers) {
    if (opener.backend == backend && opener.open_endpoint != nullptr)
      return opener.open_endpoint(bootstrap, engine, settings);
  }
  throw InputError("this MPI library cannot open a rank on the backend \"" + std::string(backend) +
                   "\"; run the program on the library that was built with this pollab");
}

}  // namespace pollab
