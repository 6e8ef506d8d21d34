#include "pollab/tools/check/window_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "pollab/backends/scripted/dice.hpp"

namespace pollab::check {
namespace {

constexpr WindowId checked_window = 0;
// An epoch that puts without an exclusive lock has an area of its own, after these.
constexpr std::size_t guarded_area = 0;
constexpr std::size_t constant_area = 1;
constexpr std::size_t first_own_area = 2;

std::vector<std::byte> seeded_bytes(std::uint64_t seed, std::uint64_t stream, std::size_t size) {
  std::vector<std::byte> bytes(size);
  scripted::Dice dice(seed, stream);
  for (std::size_t offset = 0; offset < size; offset += sizeof(std::uint64_t)) {
    const std::uint64_t word = dice.next();
    std::memcpy(&bytes[offset], &word, std::min(sizeof word, size - offset));
  }
  return bytes;
}

std::vector<std::byte> question_of(Rank origin, std::uint64_t number, std::size_t size) {
  return seeded_bytes(number, static_cast<std::uint64_t>(origin) + 1, size);
}

bool begins_with(ConstBytes whole, ConstBytes part) {
  return std::ranges::equal(whole.first(part.size()), part);
}

}  // namespace

class WindowChecker::EpochRun {
 public:
  EpochRun(WindowChecker& checker, std::size_t index, Endpoint& endpoint)
      : checker_(checker),
        index_(index),
        epoch_(checker.program_.epochs[index]),
        target_(checker.targets_.at(epoch_.target)),
        endpoint_(endpoint),
        remote_(endpoint.one_sided()),
        at_{epoch_.target, checked_window} {}

  void run() {
    if (epoch_.lock) take_lock();
    if (epoch_.gets) get_and_compare();
    if (epoch_.puts) start_puts();
    for (std::uint32_t round = 0; round < epoch_.count; ++round) {
      if (epoch_.accumulates) accumulate();
      if (epoch_.asks) ask();
      if (epoch_.adds) note_increment(update({.operand = 1}));
      if (epoch_.swaps) increment_by_swapping();
    }
    target_.holders.erase(epoch_.origin);
    finish(epoch_.lock ? remote_.unlock(at_) : remote_.flush(at_));

    if (epoch_.puts && !is_exclusive() && !begins_with(target_.area(put_area()), put_data_))
      fail(Fault::corrupt_bytes, "has ended, but its put is not in the window");
    if (target_.questions_served[epoch_.origin] != target_.questions_put[epoch_.origin])
      fail(Fault::lost_message, "has ended, but not all of it has been served");
    for (const std::vector<std::byte>& buffer : buffers_) endpoint_.forget_memory(buffer);
    endpoint_.forget_memory(put_data_);
  }

 private:
  [[nodiscard]] bool is_exclusive() const { return epoch_.lock == LockMode::exclusive; }
  [[nodiscard]] std::size_t put_area() const {
    return is_exclusive() ? guarded_area : first_own_area + index_;
  }
  [[nodiscard]] RemoteAddress place_of(std::size_t area) const {
    return {target_.exposed.address + target_.offset_of(area), target_.exposed.key};
  }

  void take_lock() {
    finish(remote_.lock(at_, *epoch_.lock));
    for (const auto& [holder, mode] : target_.holders) {
      if (is_exclusive() || mode == LockMode::exclusive)
        fail(Fault::broken_lock, fmt::format("got the lock while rank {} held it", holder));
    }
    target_.holders[epoch_.origin] = *epoch_.lock;
  }

  void get_and_compare() {
    const std::size_t area = epoch_.lock ? guarded_area : constant_area;
    for (std::uint32_t round = 0; round < epoch_.count; ++round)
      endpoint_.detach(remote_.get(buffers_.emplace_back(epoch_.bytes), at_, place_of(area)));
    finish(remote_.flush(at_));
    const ConstBytes due = epoch_.lock ? Bytes{target_.guarded} : target_.area(constant_area);
    for (const std::vector<std::byte>& got : buffers_) {
      if (!begins_with(due, got)) fail(Fault::corrupt_bytes, "got other bytes than were last put");
    }
  }

  void start_puts() {
    put_data_ = seeded_bytes(index_, 0, epoch_.bytes);
    if (is_exclusive()) std::ranges::copy(put_data_, target_.guarded.begin());
    for (std::uint32_t round = 0; round < epoch_.count; ++round)
      endpoint_.detach(remote_.put(put_data_, at_, place_of(put_area())));
  }

  std::vector<std::byte> next_question() {
    if (!checker_.program_.adapter_atomics) {
      ++target_.increments;
      ++target_.least_count[epoch_.origin];
    }
    return question_of(epoch_.origin, target_.questions_put[epoch_.origin]++, epoch_.bytes);
  }

  void accumulate() { endpoint_.detach(remote_.tell(next_question(), at_)); }

  void ask() {
    const std::vector<std::byte> question = next_question();
    std::vector<std::byte> answer(question.size());
    if (finish(remote_.ask(question, answer, at_)).bytes != question.size() || answer != question)
      fail(Fault::corrupt_bytes, "got another answer than the target gave");
  }

  std::uint64_t update(AtomicUpdate change) {
    std::uint64_t before = 0;
    finish(remote_.update(change, std::as_writable_bytes(std::span{&before, 1}), at_,
                          target_.exposed));
    if (before < target_.least_count[epoch_.origin])
      fail(Fault::overtaking, "read the counter before its own earlier increments");
    return before;
  }

  void increment_by_swapping() {
    std::uint64_t expected = 0;
    for (std::uint64_t seen = 0;; expected = seen) {
      seen = update({AtomicUpdate::Kind::compare_swap, expected + 1, expected});
      if (seen == expected) break;
    }
    note_increment(expected);
  }

  void note_increment(std::uint64_t from) {
    ++target_.increments;
    target_.least_count[epoch_.origin] = from + 1;
    if (!target_.counts_seen.insert(from).second)
      fail(Fault::lost_update, fmt::format("raised the counter from {}, as another had", from));
  }

  Status finish(Request request) {
    while (epoch_.tests && !endpoint_.status(request)) endpoint_.progress({&request, 1});
    return endpoint_.wait(request);
  }

  [[noreturn]] void fail(Fault fault, const std::string& what) {
    checker_.verdict_.fail(
        fault, fmt::format("rank {}'s epoch at rank {} {}", epoch_.origin, epoch_.target, what));
  }

  WindowChecker& checker_;
  std::size_t index_;
  const Epoch& epoch_;
  Target& target_;
  Endpoint& endpoint_;
  OneSided& remote_;
  WindowAt at_;
  std::deque<std::vector<std::byte>> buffers_;  ///< Of its gets.
  std::vector<std::byte> put_data_;
};

void WindowChecker::open(Endpoint& endpoint) {
  const Rank rank = endpoint.rank();
  if (!program_.uses_window(rank)) return;
  Target& target = targets_[rank];
  target.checker = this;
  target.rank = rank;
  for (const Epoch& epoch : program_.epochs) {
    if (epoch.target == rank) target.area_bytes = std::max(target.area_bytes, epoch.bytes);
  }
  target.memory.resize(target.offset_of(first_own_area + program_.epochs.size()) / 8 + 1);
  target.guarded.resize(target.area_bytes);
  std::ranges::copy(seeded_bytes(program_.epochs.size(), 0, target.area_bytes),
                    target.area(constant_area).begin());

  OneSided& remote = endpoint.one_sided();
  remote.open_window(checked_window, {&target, program_.adapter_atomics});
  target.exposed = remote.expose(checked_window, std::as_writable_bytes(std::span{target.memory}));
}

void WindowChecker::run_epoch(std::size_t index, Endpoint& endpoint) {
  EpochRun(*this, index, endpoint).run();
}

// Like an accumulate, it raises the counter, unless that is left to the adapter.
std::vector<std::byte> WindowChecker::Target::serve(Endpoint& /*endpoint*/, Rank origin,
                                                    ConstBytes question) {
  const std::uint64_t number = questions_served[origin]++;
  if (!std::ranges::equal(question, question_of(origin, number, question.size()))) {
    checker->verdict_.fail(Fault::corrupt_bytes,
                           fmt::format("rank {} served other bytes than rank {}'s request {}", rank,
                                       origin, number + 1));
  }
  if (!checker->program_.adapter_atomics) ++memory.front();
  return {question.begin(), question.end()};
}

std::optional<Failure> WindowChecker::fault_in_memory() {
  for (auto& [rank, target] : targets_) {
    if (target.memory.front() != target.increments) {
      return Failure{Fault::lost_update,
                     fmt::format("rank {}'s counter is {} after {} increments", rank,
                                 target.memory.front(), target.increments)};
    }
    if (!begins_with(target.area(guarded_area), target.guarded)) {
      return Failure{Fault::corrupt_bytes,
                     fmt::format("rank {}'s window lacks the last put under its lock", rank)};
    }
  }
  return std::nullopt;
}

}  // namespace pollab::check
