#include "pollab/mpi/replay/format/polls.hpp"

#include <algorithm>
#include <utility>

#include "pollab/mpi/replay/format/codec.hpp"

namespace pollab::trace {
namespace {

/// A loop that takes longer between its calls has work to do. The simulator judges programs alike.
constexpr std::int64_t longest_idle_gap_ns = 2'000;
/// After this many calls without work, a short pause is an interrupt.
constexpr std::int64_t polls_of_tight_loop = 64;
constexpr std::int64_t longest_interrupt_ns = 50'000;
constexpr std::size_t most_numbers_in_round = 1 << 16;
constexpr std::size_t numbers_before_arguments = 2;

}  // namespace

std::vector<Poll> polls_in(std::span<const std::int64_t> list) {
  std::vector<Poll> polls;
  while (!list.empty()) {
    if (list.size() < numbers_before_arguments || list[0] < 0 ||
        list[0] > static_cast<int>(Poll::Type::probe) || list[1] < 0 ||
        std::cmp_greater(list[1], list.size() - numbers_before_arguments))
      throw BadEvent{"its list of polls is malformed"};
    const auto count = static_cast<std::size_t>(list[1]);
    polls.push_back(
        {static_cast<Poll::Type>(list[0]), list.subspan(numbers_before_arguments, count)});
    list = list.subspan(numbers_before_arguments + count);
  }
  return polls;
}

void PollFolder::add_miss(const Poll& poll) {
  take_idle_gap();
  if (misses_.unit > 0 && (awake_ns_ > 0 || !continue_round(poll))) end_misses();
  if (misses_.unit++ == 0) stamp(misses_);
  if (next_in_round_ > 0) return;
  misses_.list.insert(misses_.list.end(),
                      {static_cast<std::int64_t>(poll.type), std::ssize(poll.arguments)});
  misses_.list.insert(misses_.list.end(), poll.arguments.begin(), poll.arguments.end());
}

void PollFolder::add(Event& event) {
  if (event.has(Flag::polled)) take_idle_gap();
  end_misses();
  tight_polls_ = 0;
  stamp(event);
  sink_(event);
}

void PollFolder::take_idle_gap() {
  if (misses_.unit == 0) return;
  const bool is_tight = awake_ns_ <= longest_idle_gap_ns;
  const bool is_idle = is_tight || (awake_ns_ <= longest_interrupt_ns &&
                                    (asleep_ns_ > 0 || tight_polls_ >= polls_of_tight_loop));
  tight_polls_ = is_tight ? tight_polls_ + 1 : 0;
  if (!is_idle) return;
  napped_ns_ += asleep_ns_;
  misses_.bytes += std::exchange(awake_ns_, 0) + std::exchange(asleep_ns_, 0);
}

void PollFolder::stamp(Event& event) {
  event.set(Flag::asleep, asleep_ns_ > awake_ns_);
  event.gap_ns = std::exchange(awake_ns_, 0) + std::exchange(asleep_ns_, 0);
  event.number = number_;
  event.line = line_;
}

bool PollFolder::round_has_at(std::size_t place, const Poll& poll) const {
  const std::span<const std::int64_t> rest = std::span{misses_.list}.subspan(place);
  return rest[0] == static_cast<std::int64_t>(poll.type) && rest[1] == std::ssize(poll.arguments) &&
         std::equal(poll.arguments.begin(), poll.arguments.end(),
                    rest.begin() + numbers_before_arguments);
}

bool PollFolder::continue_round(const Poll& poll) {
  const std::size_t place = next_in_round_ % misses_.list.size();
  if (round_has_at(place, poll)) {
    next_in_round_ = place + numbers_before_arguments + poll.arguments.size();
    return true;
  }
  return next_in_round_ == 0 && misses_.list.size() < most_numbers_in_round;
}

void PollFolder::end_misses() {
  if (misses_.unit == 0) return;
  misses_.set(Flag::naps, 2 * std::exchange(napped_ns_, 0) > misses_.bytes);
  sink_(misses_);
  misses_.unit = misses_.bytes = 0;
  misses_.list.clear();
  next_in_round_ = 0;
}

}  // namespace pollab::trace
