// PMIx, through the few declarations that its ABI fixes, so that building needs no headers.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/process_manager.hpp"

namespace pollab::launch {
namespace {

class Pmix final : public ProcessManager {
 public:
  Pmix() {
    call("PMIx_Init", &self_, no_info, none);
    allocation.process = static_cast<Rank>(self_.rank);
    allocation.processes = static_cast<Rank>(get(every_rank, "pmix.job.size")->number);
  }
  ~Pmix() override {
    pmix_library.function<int(const void*, std::size_t)>("PMIx_Finalize")(no_info, none);
  }

  std::string broadcast(const std::string& text) override {
    constexpr const char* key = "pollab.lead";
    if (allocation.is_lead()) {
      Value value{.type = string_type, .text = const_cast<char*>(text.c_str())};
      call("PMIx_Put", global_scope, key, &value);
    }
    call("PMIx_Commit");
    fence();
    const OwnedValue value = get(0, key);
    const std::unique_ptr<char, void (*)(void*)> owned_text{value->text, std::free};
    // The lead must not leave while others still fetch from it.
    fence();
    return owned_text.get();
  }

 private:
  struct Process {
    std::array<char, 256> job{};
    std::uint32_t rank = 0;
  };
  struct Value {
    std::uint16_t type = 0;
    union {
      char* text;
      std::uint32_t number;
      std::array<char, 24> largest_member;
    };
  };
  using OwnedValue = std::unique_ptr<Value, void (*)(void*)>;

  static constexpr std::uint32_t every_rank = UINT32_MAX - 1;
  static constexpr std::uint16_t string_type = 3;
  static constexpr std::uint8_t global_scope = 3;
  static constexpr const void* no_info = nullptr;
  static constexpr std::size_t none = 0;

  template <class... Arguments>
  static void call(const char* name, Arguments... arguments) {
    const int status = pmix_library.function<int(Arguments...)>(name)(arguments...);
    if (status == 0) return;
    throw InputError{std::string{name} + " failed with " +
                     pmix_library.function<const char*(int)>("PMIx_Error_string")(status) +
                     "; set " + pmix_library.variable +
                     " to the library that the launcher uses, or try srun --mpi=pmi2"};
  }

  static void fence() {
    call("PMIx_Fence", static_cast<const Process*>(nullptr), none, no_info, none);
  }

  [[nodiscard]] OwnedValue get(std::uint32_t rank, const char* key) const {
    const Process owner{self_.job, rank};
    Value* value = nullptr;
    call("PMIx_Get", &owner, key, no_info, none, &value);
    return {value, std::free};
  }

  Process self_;
};

}  // namespace

std::unique_ptr<ProcessManager> join_pmix() {
  return std::make_unique<Pmix>();
}

}  // namespace pollab::launch
