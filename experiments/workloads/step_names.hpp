// How a step's name enters keys and columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pollab {

inline constexpr std::string_view workload_prefix = "workload.";
inline constexpr std::string_view step_prefix = "workload.step.";

/// "workload.bytes" in the step "exchange" is "workload.step.exchange.bytes".
[[nodiscard]] inline std::string key_in_step(std::string_view step, std::string_view key) {
  return std::string{step_prefix}.append(step).append(".").append(
      key.substr(workload_prefix.size()));
}

struct StepKey {
  std::string step;
  /// As a whole workload has it: "workload.bytes".
  std::string key;
};

/// Nothing for a key that is no step's.
[[nodiscard]] inline std::optional<StepKey> split_step_key(std::string_view key) {
  const std::size_t dot = key.find('.', step_prefix.size());
  if (!key.starts_with(step_prefix) || dot == std::string_view::npos) return std::nullopt;
  return StepKey{std::string{key.substr(step_prefix.size(), dot - step_prefix.size())},
                 std::string{workload_prefix}.append(key.substr(dot + 1))};
}

[[nodiscard]] inline std::string mean_column_of_step(const std::string& step) {
  return "step." + step + ".mean_us";
}

[[nodiscard]] inline std::string max_column_of_step(const std::string& step) {
  return "step." + step + ".max_us";
}

}  // namespace pollab
