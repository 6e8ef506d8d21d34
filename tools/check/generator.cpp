#include "pollab/tools/check/generator.hpp"

#include <algorithm>
#include <map>

#include "pollab/engine/packet.hpp"

namespace pollab::check {
namespace {

constexpr std::size_t largest_message_bytes = std::size_t{128} << 10;
constexpr std::size_t largest_flood_bytes = std::size_t{512} << 10;
constexpr Tag shared_tags = 3;
constexpr Rank crowd_ranks = 20;
constexpr std::uint32_t largest_batch = 512;
/// With this, an exchange ends before the next begins.
constexpr std::uint32_t least_overlap = 5;
constexpr std::uint32_t one_sided_percent = 35;

/// How often one program uses each feature, in percent. Most programs leave some out altogether:
/// a single wildcard, for one, makes many strategies poll everyone and hides their faults.
struct FeatureMix {
  explicit FeatureMix(scripted::Dice& dice) : replies(dice.among({0U, 0U, 50U, 95U})) {
    const bool plain = dice.percent(20);
    for (std::uint32_t* percent : {&wildcards, &races, &probes, &synchronous, &cancels, &floods,
                                   &odd_sizes, &odd_waits, &computing, &oddities}) {
      *percent = plain ? 0 : dice.among({0U, 0U, 20U, 60U});
    }
  }

  std::uint32_t replies, wildcards, races, probes, synchronous, cancels, floods;
  std::uint32_t odd_sizes, odd_waits, computing, oddities;
};

class Generator {
 public:
  Generator(scripted::Dice& dice, const EngineConfig& config)
      : dice_(dice),
        config_(config),
        mix_(dice),
        overlap_(dice.among({least_overlap, 25U, 60U, 300U})) {}

  Program generate() {
    program_.ranks = dice_.percent(2) ? crowd_ranks : dice_.among({2, 2, 2, 3, 3, 3, 4, 5, 7});
    const std::size_t opening = dice_.percent(5) ? open_with_unread_replies() : 0;
    const auto exchanges =
        std::max(opening, 1 + dice_.below(dice_.among<std::size_t>({4, 12, 24})));
    for (std::size_t index = opening; index < exchanges; ++index) {
      program_.exchanges.push_back(draw_exchange());
      if (index == 0 && dice_.percent(40)) late_receiver_ = program_.exchanges[0].destination;
      place_steps(index);
    }
    for (const auto& [time, step] : timeline_) program_.steps.push_back(step);
    for (std::size_t index = 0; index < exchanges; ++index) disambiguate(index);
    if (dice_.percent(4)) scatter_over(dice_.among({crowd_ranks + 1, 70, 140}));
    if (dice_.percent(one_sided_percent)) add_epochs();
    return program_;
  }

 private:
  // Two ranks take turns, and the first receives nothing until it has sent more than a ring holds.
  // No batch is large enough to be owed a packet of credits, so all of them ride on unread replies.
  // Independent draws would seldom line up like that. Returns the number of exchanges.
  std::size_t open_with_unread_replies() {
    constexpr std::size_t turns = 7;  // Three batches fill a ring, and the fourth has to wait.
    const Rank asker = dice_.below(program_.ranks);
    const Rank answerer = (asker + 1) % program_.ranks;
    const Exchange batch{.sources = {asker},
                         .destination = answerer,
                         .count = std::clamp(config_.ring_slots / 2, 1U, largest_batch)};
    const Exchange reply{.sources = {answerer}, .destination = asker};
    late_receiver_ = asker;
    overlap_ = least_overlap;
    for (std::size_t turn = 0; turn < turns; ++turn) {
      program_.exchanges.push_back(turn % 2 == 0 ? batch : reply);
      place_steps(turn);
    }
    return turns;
  }

  Exchange draw_exchange() {
    Exchange exchange;
    draw_ranks(exchange);
    exchange.tag = dice_.below(shared_tags);
    exchange.context = dice_.percent(mix_.oddities) ? 1 : 0;
    if (dice_.percent(mix_.odd_sizes)) exchange.bytes = draw_size();
    if (dice_.percent(mix_.floods)) exchange.count = draw_flood(exchange.bytes);
    draw_send(exchange);
    draw_receive(exchange);
    return exchange;
  }

  void draw_ranks(Exchange& exchange) {
    if (!program_.exchanges.empty() && dice_.percent(mix_.replies)) {
      exchange.destination = program_.exchanges.back().sources.front();
      exchange.sources = {program_.exchanges.back().destination};
      return;
    }
    const Rank ranks = program_.ranks;
    exchange.destination = dice_.below(ranks);
    const bool to_self = dice_.percent(mix_.oddities / 4);
    const Rank first = (exchange.destination + (to_self ? 0 : 1 + dice_.below(ranks - 1))) % ranks;
    exchange.sources = {first};
    if (!dice_.percent(mix_.races)) return;
    for (Rank rank = 0; rank < ranks; ++rank) {
      if (rank != first && rank != exchange.destination && dice_.percent(60)) {
        exchange.sources.push_back(rank);
      }
    }
  }

  std::size_t draw_size() {
    const std::size_t slot = config_.ring_slot_bytes - ring_frame_bytes - sizeof(PacketHeader);
    const std::size_t eager = config_.eager_limit;
    const std::size_t several_pieces = 3 * config_.send_payload_bytes() + 1;
    return std::min(dice_.among<std::size_t>({0, slot, slot + 1, eager, eager + 1, several_pieces}),
                    largest_message_bytes);
  }

  std::uint32_t draw_flood(std::size_t bytes) {
    const std::uint32_t count = dice_.among({2U, 5U, config_.ring_slots + 1, 12U});
    return std::min(count, static_cast<std::uint32_t>(largest_flood_bytes / (bytes + 1024)));
  }

  void draw_send(Exchange& exchange) {
    exchange.synchronous = dice_.percent(mix_.synchronous);
    exchange.cancels_send = dice_.percent(mix_.cancels);
    if (dice_.percent(mix_.oddities)) exchange.signal = dice_.percent(50);
    if (dice_.percent(mix_.odd_waits)) {
      exchange.send_wait = dice_.among({WaitStyle::any, WaitStyle::test_loop, WaitStyle::detach});
    }
  }

  void draw_receive(Exchange& exchange) {
    exchange.from_any_source = exchange.sources.size() > 1 || dice_.percent(mix_.wildcards);
    exchange.with_any_tag = dice_.percent(mix_.wildcards);
    exchange.truncates = exchange.bytes > 0 && dice_.percent(mix_.oddities / 2);
    if (dice_.percent(mix_.probes)) {
      exchange.probe = dice_.among({ProbeStyle::blocking, ProbeStyle::loop});
      exchange.claims = dice_.percent(30);
    } else {
      exchange.cancels_receive = dice_.percent(mix_.cancels / 2);
    }
    if (dice_.percent(mix_.odd_waits)) {
      exchange.receive_wait = dice_.among({WaitStyle::any, WaitStyle::test_loop});
    }
  }

  /// Exchanges begin 10 apart on the timeline, so `overlap_` says how far they interleave.
  void place_steps(std::size_t index) {
    const Exchange& exchange = program_.exchanges[index];
    const auto place = [&](Step::Kind kind, Rank rank, std::size_t after) {
      const std::size_t time = after + 1 + dice_.below(overlap_);
      timeline_.emplace(time, Step{kind, rank, index});
      return time;
    };
    const std::size_t begin = 10 * index;
    std::size_t started = begin;
    for (const Rank source : exchange.sources) {
      started = std::max(started, place(Step::Kind::send, source, begin));
    }
    std::size_t receive_after = exchange.probe == ProbeStyle::none ? begin : started;
    if (exchange.destination == late_receiver_) receive_after += 200;
    started = std::max(started, place(Step::Kind::receive, exchange.destination, receive_after));

    for (const Rank source : exchange.sources) place(Step::Kind::finish_send, source, started);
    place(Step::Kind::finish_receive, exchange.destination, started);
    if (dice_.percent(mix_.computing)) {
      place(Step::Kind::compute, dice_.below(program_.ranks), begin);
    }
  }

  // Narrowing a pattern, or taking a tag that no other exchange has, never makes another exchange
  // ambiguous. With both done, this one cannot be.
  void disambiguate(std::size_t index) {
    Exchange& exchange = program_.exchanges[index];
    if (!program_.is_unambiguous(index)) exchange.with_any_tag = false;
    if (!program_.is_unambiguous(index)) exchange.tag = shared_tags + static_cast<Tag>(index);
  }

  // Most go to one target, whose lock and counter are then fought over.
  void add_epochs() {
    std::vector<Step>& steps = program_.steps;
    const auto busy_rank = [&] { return steps[dice_.below(steps.size())].rank; };
    const Rank favourite = dice_.percent(70) ? busy_rank() : dice_.below(program_.ranks);
    const bool in_a_row = dice_.percent(50);
    std::size_t place = dice_.below(steps.size() + 1);
    program_.adapter_atomics = dice_.percent(40);
    for (std::size_t left = 1 + dice_.below(8U); left > 0; --left) {
      const Rank origin = busy_rank();
      if (!in_a_row) place = dice_.below(steps.size() + 1);
      steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(place),
                   {Step::Kind::epoch, origin, program_.epochs.size()});
      program_.epochs.push_back(draw_epoch(origin, dice_.percent(70) ? favourite : busy_rank()));
    }
  }

  Epoch draw_epoch(Rank origin, Rank target) {
    Epoch epoch{.origin = origin, .target = target};
    if (dice_.percent(70))
      epoch.lock = dice_.among({LockMode::shared, LockMode::exclusive, LockMode::exclusive});
    if (dice_.percent(40)) epoch.bytes = draw_size();
    if (dice_.percent(20)) epoch.count = draw_flood(epoch.bytes);
    for (bool Epoch::*const feature : epoch_features) epoch.*feature = dice_.percent(35);
    return epoch;
  }

  // Idle ranks between the busy ones reach the parts of a strategy that only a large job uses.
  void scatter_over(Rank ranks) {
    const Rank spacing = ranks / program_.ranks;
    const Rank offset = dice_.below(ranks - spacing * (program_.ranks - 1));
    program_.renumber(ranks, [&](Rank rank) { return offset + rank * spacing; });
  }

  scripted::Dice& dice_;
  const EngineConfig& config_;
  FeatureMix mix_;
  std::uint32_t overlap_;
  /// Posts its receives long after the sends, so that messages and credits lie in its rings.
  std::optional<Rank> late_receiver_;
  Program program_;
  std::multimap<std::size_t, Step> timeline_;
};

}  // namespace

Program generate_program(scripted::Dice& dice, const EngineConfig& config) {
  return Generator(dice, config).generate();
}

}  // namespace pollab::check
