#include "pollab/tools/check/program.hpp"

#include <algorithm>

namespace pollab::check {

bool Program::is_unambiguous(std::size_t exchange) const {
  const auto position = [this](Step::Kind kind, Rank rank, std::size_t index) {
    return std::find(steps.begin(), steps.end(), Step{kind, rank, index});
  };
  const Exchange& own = exchanges[exchange];
  const Rank receiver = own.destination;

  for (std::size_t index = 0; index < exchanges.size(); ++index) {
    const Exchange& other = exchanges[index];
    if (index == exchange || other.destination != receiver || other.context != own.context)
      continue;
    if (!own.with_any_tag && other.tag != own.tag) continue;
    if (position(Step::Kind::receive, receiver, index) <
        position(Step::Kind::receive, receiver, exchange)) {
      continue;
    }
    for (const Rank source : other.sources) {
      if (!own.from_any_source && source != own.sources.front()) continue;
      const bool follows =
          own.sources == std::vector{source} &&
          position(Step::Kind::send, source, exchange) < position(Step::Kind::send, source, index);
      if (!follows) return false;
    }
  }
  return true;
}

bool Program::uses_window(Rank rank) const {
  return std::any_of(epochs.begin(), epochs.end(), [rank](const Epoch& epoch) {
    return epoch.origin == rank || epoch.target == rank;
  });
}

bool Program::is_idle(Rank rank) const {
  return !uses_window(rank) && std::none_of(steps.begin(), steps.end(),
                                            [rank](const Step& step) { return step.rank == rank; });
}

void Program::renumber(Rank new_ranks, const std::function<Rank(Rank)>& new_number) {
  ranks = new_ranks;
  for (Step& step : steps) step.rank = new_number(step.rank);
  for (Exchange& exchange : exchanges) {
    exchange.destination = new_number(exchange.destination);
    for (Rank& source : exchange.sources) source = new_number(source);
  }
  for (Epoch& epoch : epochs) {
    epoch.origin = new_number(epoch.origin);
    epoch.target = new_number(epoch.target);
  }
}

}  // namespace pollab::check
