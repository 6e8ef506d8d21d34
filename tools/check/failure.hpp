// What a checker can find.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pollab/engine/errors.hpp"

namespace pollab::check {

enum class Fault : std::uint8_t {
  hang,
  overtaking,
  lost_message,
  doubled_message,
  corrupt_bytes,
  wrong_status,
  lost_credits,
  broken_rule,  ///< The fabric or the engine threw.
  broken_lock,
  lost_update,
};

[[nodiscard]] constexpr std::string_view name_of(Fault fault) {
  constexpr std::string_view names[] = {
      "a hang",         "overtaking",   "a lost message", "a doubled message", "corrupt bytes",
      "a wrong status", "lost credits", "an error",       "a broken lock",     "a lost update"};
  return names[static_cast<std::size_t>(fault)];
}

struct Failure {
  Fault fault = Fault::hang;
  std::string detail;
};

/// Keeps a run's first failure, since the backend passes on only an exception's text.
class Verdict {
 public:
  /// Ends the run.
  [[noreturn]] void fail(Fault fault, const std::string& detail) {
    if (!failure_) failure_ = Failure{fault, detail};
    throw RunError(detail);
  }
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  std::optional<Failure> failure_;
};

}  // namespace pollab::check
