#include "pollab/experiments/results/other_model.hpp"

#include <fmt/core.h>

#include "pollab/engine/errors.hpp"

namespace pollab {

bool is_of_other_model(const RunRecord& record) {
  return record.backend->capabilities.simulates && record.model != model_version;
}

std::vector<std::string> notices_of_other_model(const RunRecord& record) {
  if (!is_of_other_model(record)) return {};
  return {fmt::format(
      "the saved results are of version {} of the simulator's model; this pollab simulates "
      "version {}, so a new run may give other figures.",
      record.model, model_version)};
}

void check_model_can_resume(const RunRecord& record, const std::string& folder) {
  if (!is_of_other_model(record)) return;
  throw InputError(fmt::format(
      "cannot resume {0}: it is of version {1} of the simulator's model, and its rows must not be "
      "mixed with those of version {2}; finish it with the pollab that began it, or start again "
      "with --force. If it is finished, `pollab run {0} --out {0} --resume` alone shows it",
      folder, record.model, model_version));
}

}  // namespace pollab
