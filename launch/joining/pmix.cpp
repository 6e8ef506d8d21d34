// PMIx. Its headers declare the calls, and the launcher's own library answers them.
#include <pmix.h>

#include <cstdlib>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/joining/process_manager.hpp"

/// The function `name` of the loaded library, with the type that pmix.h gives it.
#define POLLAB_PMIX(name) pmix_library.function<decltype(name)>(#name)
#define POLLAB_PMIX_CALL(name, ...) check(#name, POLLAB_PMIX(name)(__VA_ARGS__))

namespace pollab::launch {
namespace {

class Pmix final : public ProcessManager {
 public:
  Pmix() {
    POLLAB_PMIX_CALL(PMIx_Init, &self_, nullptr, 0);
    allocation.process = static_cast<Rank>(self_.rank);
    allocation.processes = static_cast<Rank>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32);
  }
  ~Pmix() override { POLLAB_PMIX(PMIx_Finalize)(nullptr, 0); }

  std::string broadcast(const std::string& text) override {
    constexpr const char* key = "pollab.lead";
    if (allocation.is_lead()) {
      pmix_value_t value{.type = PMIX_STRING, .data = {.string = const_cast<char*>(text.c_str())}};
      POLLAB_PMIX_CALL(PMIx_Put, PMIX_GLOBAL, key, &value);
    }
    check("PMIx_Commit", POLLAB_PMIX(PMIx_Commit)());
    fence();
    const OwnedValue value = get(0, key);
    const std::unique_ptr<char, void (*)(void*)> owned_text{value->data.string, std::free};
    // The lead must not leave while others still fetch from it.
    fence();
    return owned_text.get();
  }

 private:
  /// The header's macros for freeing call functions that older libraries lack.
  using OwnedValue = std::unique_ptr<pmix_value_t, void (*)(void*)>;

  static void check(const char* name, pmix_status_t status) {
    if (status == PMIX_SUCCESS) return;
    throw InputError{std::string{name} + " failed with " + POLLAB_PMIX(PMIx_Error_string)(status) +
                     "; set " + pmix_library.variable +
                     " to the library that the launcher uses, or try srun --mpi=pmi2"};
  }

  static void fence() { POLLAB_PMIX_CALL(PMIx_Fence, nullptr, 0, nullptr, 0); }

  [[nodiscard]] OwnedValue get(pmix_rank_t rank, const char* key) const {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    pmix_value_t* value = nullptr;
    POLLAB_PMIX_CALL(PMIx_Get, &owner, key, nullptr, 0, &value);
    return {value, std::free};
  }

  pmix_proc_t self_{};
};

}  // namespace

std::unique_ptr<ProcessManager> join_pmix() {
  return std::make_unique<Pmix>();
}

}  // namespace pollab::launch
