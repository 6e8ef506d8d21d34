// A PMI-2 library that the user has named. Its functions take only numbers and strings.
#include <array>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/joining/process_manager.hpp"

namespace pollab::launch {
namespace {

class Pmi2 final : public ProcessManager {
 public:
  Pmi2() {
    int spawned = 0;
    int application = 0;
    call("PMI2_Init", &spawned, &allocation.processes, &allocation.process, &application);
  }
  ~Pmi2() override { pmi2_library.function<int()>("PMI2_Finalize")(); }

  std::string broadcast(const std::string& text) override {
    constexpr const char* key = "pollab-lead";
    if (allocation.is_lead()) call("PMI2_KVS_Put", key, text.c_str());
    call("PMI2_KVS_Fence");

    std::array<char, 1024> job{};
    std::array<char, 1024> value{};
    int length = 0;
    call("PMI2_Job_GetId", job.data(), static_cast<int>(job.size()));
    call("PMI2_KVS_Get", job.data(), 0, key, value.data(), static_cast<int>(value.size()), &length);
    return value.data();
  }

 private:
  template <class... Arguments>
  static void call(const char* name, Arguments... arguments) {
    const int status = pmi2_library.function<int(Arguments...)>(name)(arguments...);
    if (status == 0) return;
    throw InputError{std::string{name} + " failed with status " + std::to_string(status) +
                     "; unset POLLAB_PMI2_LIBRARY, since no launcher needs it"};
  }
};

}  // namespace

std::unique_ptr<ProcessManager> join_pmi2() {
  return std::make_unique<Pmi2>();
}

}  // namespace pollab::launch
