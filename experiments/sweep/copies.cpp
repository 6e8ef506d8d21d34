#include "pollab/experiments/sweep/copies.hpp"

#include "pollab/engine/errors.hpp"
#include "pollab/launch/launcher.hpp"

namespace pollab {

Copies::Copies(Backend backend) {
  if (!backend->capabilities.joins_launcher) return;
  count_ = launch::allocation().processes;
  is_lead_ = launch::allocation().is_lead();
}

bool Copies::one_has_gone() const {
  return count_ > 1 && launch::allocation_broken();
}

std::string Copies::lead_does(const std::function<std::string()>& step) const {
  if (count_ == 1) return step();
  std::string tagged;
  try {
    if (is_lead_) tagged = '+' + step();
  } catch (const InputError& error) {
    tagged = std::string("-") + error.what();
  }
  tagged = launch::from_lead(tagged);
  if (tagged.starts_with('-')) throw InputError(tagged.substr(1));
  return tagged.substr(1);
}

}  // namespace pollab
