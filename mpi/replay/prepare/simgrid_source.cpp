// SimGrid's time-independent traces.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "pollab/mpi/replay/format/polls.hpp"
#include "pollab/mpi/replay/prepare/simgrid_action.hpp"

namespace pollab::trace {
namespace {

/// Such a trace counts operations, and does not say how fast they were.
constexpr double nanoseconds_per_flop = 1;

/// Requests by the words that name them. Of equals, the oldest is meant.
template <class Value>
class NamedRequests {
 public:
  void add(const Action::RequestKey& key, Value value) { requests_.emplace(key, value); }

  /// SMPI may name a wildcard's request by the message that it has taken.
  [[nodiscard]] auto find(const Action::RequestKey& key) {
    const auto [source, destination, tag] = key;
    for (const Action::RequestKey& pattern : {key,
                                              {unknown, destination, tag},
                                              {source, destination, unknown},
                                              {unknown, destination, unknown}}) {
      const auto found = requests_.lower_bound(pattern);
      if (found != requests_.end() && found->first == pattern) return found;
    }
    return requests_.end();
  }
  [[nodiscard]] auto& all() { return requests_; }

 private:
  std::multimap<Action::RequestKey, Value> requests_;
};

/// A trace does not say whether a test succeeded. The last one on a request has, unless a wait for
/// that request follows.
std::vector<bool> find_successful_tests(RankLines& lines, std::int32_t rank) {
  std::vector<bool> succeeded;
  NamedRequests<std::int64_t> last_tests;
  auto& pending = last_tests.all();
  const auto conclude = [&](auto request) {
    const auto number = static_cast<std::size_t>(request->second);
    succeeded.resize(std::max(succeeded.size(), number + 1));
    succeeded[number] = true;
    return pending.erase(request);
  };
  const auto conclude_all_but = [&](double left) {
    for (auto request = pending.begin(); request != pending.end();) {
      const bool is_spare = request->second != 0 && static_cast<double>(pending.size()) > left;
      request = is_spare ? conclude(request) : std::next(request);
    }
    pending.clear();
  };
  lines.for_each(rank, [&](const Place& place, RankLines::Words words) {
    const Action action{place, words, lines.ranks(), 1};
    if (const std::optional<Event> message =
            action.starts_request() ? action.message() : std::nullopt) {
      const Action::RequestKey key = action.key_of(*message);
      const auto earlier = last_tests.find(key);
      if (earlier != pending.end() && earlier->first == key && earlier->second != 0)
        conclude(earlier);
      last_tests.add(key, 0);
    } else if (action.name == "test" || action.name == "wait") {
      const auto request = last_tests.find(action.named_key());
      if (request == pending.end()) return;
      request->second = place.number;
      if (action.name == "wait") pending.erase(request);
    } else if (action.name == "waitall") {
      conclude_all_but(action.arguments() > 0 ? action.amount(0) : HUGE_VAL);
    }
  });
  conclude_all_but(0);
  return succeeded;
}

class SimGridRank {
 public:
  SimGridRank(RankLines& lines, std::int32_t rank, const EventSink& sink, Source& source)
      : source_(source),
        events_(sink),
        succeeded_(find_successful_tests(lines, rank)),
        last_{rank} {}

  void take(const Place& place, RankLines::Words words) {
    last_ = place;
    events_.move_to(place.number, place.line);
    const Action action{place, words, source_.ranks, default_item_bytes_};
    if (has_ended_) place.refuse("it comes after finalize");
    if (std::optional<Event> message = action.message()) {
      if (action.starts_request()) message->request = numbers_.take();
      if (action.starts_request()) requests_.add(action.key_of(*message), message->request);
      events_.add(*message);
    } else if (std::optional<Action::Collective> call = action.collective()) {
      events_.add(call->event);
      compute(call->flops);
    } else {
      take_other(action);
    }
  }

  void finish() {
    if (last_.number == 0)
      Place{last_.rank, 1}.refuse(
          "this rank has no events, and later ones have; is a file missing?");
    if (has_begun_ && !has_ended_)
      last_.refuse("the rank's events end here, before finalize, so the trace is truncated");
    wait_for_all();
    Event end{Kind::end};
    events_.add(end);
  }

 private:
  void take_other(const Action& action) {
    const std::string& name = action.name;
    if (name == "compute" || name == "sleep") {
      action.expect(1, 1, name == "sleep" ? "SECONDS" : "FLOPS");
      name == "sleep" ? add_gap(action.amount(0) * 1e9, true) : compute(action.amount(0));
    } else if (name == "wait" || name == "test") {
      wait_or_test(action);
    } else if (name == "waitall") {
      wait_for_all();
    } else if (name == "sendrecv") {
      exchange(action);
    } else if (name == "init") {
      has_begun_ = true;
      if (action.arguments() > 0) default_item_bytes_ = sizeof(double);
    } else if (name == "finalize") {
      has_ended_ = true;
    } else if (name == "comm_split" || name == "comm_dup") {
      source_.notes.insert(name + " is left out, as SimGrid's own replay leaves it out");
    } else if (name != "comm_size" && name != "location") {
      action.place.refuse(cannot_replay(
          fmt::format("the action \"{:.40}\", which SimGrid's own replay lacks too", name)));
    }
  }

  void compute(double flops) {
    if (flops == 0) return;
    if (!std::exchange(has_computed_, true)) {
      source_.notes.insert(
          "its computation is taken to run at 1 Gflop/s, and platform.compute_scale = 0.25 would "
          "make that 4");
    }
    add_gap(flops * nanoseconds_per_flop, false);
  }

  void add_gap(double nanoseconds, bool asleep) {
    constexpr double most_ns = 1e15;
    if ((total_gap_ns_ += nanoseconds) > most_ns)
      last_.refuse("the rank computes for over 11 days");
    events_.add_gap(std::llround(nanoseconds), asleep);
  }

  void complete(std::vector<std::int64_t> numbers, bool is_test) {
    Event event{Kind::complete};
    event.set(Flag::polled, is_test);
    event.unit = std::ssize(numbers);
    event.list = std::move(numbers);
    events_.add(event);
    for (const std::int64_t number : event.list) numbers_.give_back(number);
  }

  void wait_or_test(const Action& action) {
    const bool is_test = action.name == "test";
    has_tested_ |= is_test;
    const auto request = requests_.find(action.named_key());
    if (request == requests_.all().end()) {
      if (has_tested_) return;
      action.place.refuse("it names a request that is not under way");
    }
    const auto place = static_cast<std::size_t>(action.place.number);
    if (is_test && (place >= succeeded_.size() || !succeeded_[place]))
      return events_.add_miss({Poll::Type::test_all, {&request->second, 1}});
    complete({request->second}, is_test);
    requests_.all().erase(request);
  }

  void wait_for_all() {
    std::vector<std::int64_t> numbers;
    for (const auto& [key, number] : requests_.all()) numbers.push_back(number);
    requests_.all().clear();
    if (!numbers.empty()) complete(std::move(numbers), false);
  }

  /// Its tags are not kept.
  void exchange(const Action& action) {
    action.expect(4, 6, "COUNT DESTINATION COUNT SOURCE [TYPE TYPE]");
    Event receive{Kind::receive};
    receive.peer = action.number(3, nobody);
    receive.bytes = action.bytes(2, 5);
    receive.address = assumed_receive_address;
    Event send{Kind::send};
    send.peer = action.number(1, nobody);
    send.bytes = action.bytes(0, 4);
    send.address = assumed_send_address;
    for (Event* half : {&receive, &send}) {
      half->request = numbers_.take();
      events_.add(*half);
    }
    complete({receive.request, send.request}, false);
  }

  Source& source_;
  PollFolder events_;
  std::vector<bool> succeeded_;
  NamedRequests<std::int64_t> requests_;
  Numbers numbers_;
  Place last_;
  std::int64_t default_item_bytes_ = 1;
  double total_gap_ns_ = 0;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool has_tested_ = false;
  bool has_computed_ = false;
};

class SimGridSource final : public Source {
 public:
  explicit SimGridSource(const std::filesystem::path& file) : lines_(file) {
    ranks = lines_.ranks();
    files = lines_.files();
    notes.insert(
        "SimGrid's traces keep neither probes nor communicators, so every collective is replayed "
        "on all ranks");
  }

  void read_rank(std::int32_t rank, const EventSink& sink) override {
    SimGridRank reader{lines_, rank, sink, *this};
    lines_.for_each(rank,
                    [&](const Place& place, RankLines::Words words) { reader.take(place, words); });
    reader.finish();
  }

 private:
  RankLines lines_;
};

}  // namespace

std::unique_ptr<Source> open_simgrid(const std::filesystem::path& file) {
  return std::make_unique<SimGridSource>(file);
}

}  // namespace pollab::trace
