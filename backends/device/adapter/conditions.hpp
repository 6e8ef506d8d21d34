// What the keys device.adapter, device.quirks and device.faults ask for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pollab/backends/device/channel/channel.hpp"

namespace pollab::device {

[[nodiscard]] Habits habits_named(const std::string& adapter);
/// Throws an InputError that begins with the key.
[[nodiscard]] Quirks parse_quirks(const std::string& text, const Habits& habits);

class Faults {
 public:
  Faults() = default;
  /// Throws an InputError that begins with the key.
  explicit Faults(const std::string& text);

  [[nodiscard]] const FaultPlan& plan() const { return plan_; }
  /// A line for each fault: what it did, or that it never fired.
  [[nodiscard]] std::vector<std::string> notes(std::span<const Channel* const> channels,
                                               const FaultCounts& counts) const;

 private:
  FaultPlan plan_;
  std::vector<std::string> spellings_;
};

struct Conditions {
  Habits habits = habits_named("generic");
  Quirks quirks;
  Faults faults;
};

}  // namespace pollab::device
