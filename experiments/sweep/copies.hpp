// Under a launcher, several copies of this program run one sweep together. The lead speaks for all.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pollab/experiments/scenario/plan.hpp"

namespace pollab {

class Copies {
 public:
  /// On a backend that joins no launcher, this is always the only copy.
  explicit Copies(Backend backend);

  [[nodiscard]] Rank count() const { return count_; }
  [[nodiscard]] bool is_lead() const { return is_lead_; }
  /// After that, the copies can no longer hear each other.
  [[nodiscard]] bool one_has_gone() const;

  /// Only the lead runs `step`. Every copy gets what it returns, or the InputError that it throws.
  std::string lead_does(const std::function<std::string()>& step) const;

  /// Throws InputError in every copy unless all are about to make the same runs.
  void require_same_work(const Plan& plan, const std::vector<Run>& runs) const;

 private:
  Rank count_ = 1;
  bool is_lead_ = true;
};

}  // namespace pollab
