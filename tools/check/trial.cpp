#include "pollab/tools/check/trial.hpp"

#include "pollab/engine/settings.hpp"
#include "pollab/tools/check/credit_checker.hpp"
#include "pollab/tools/check/interpreter.hpp"

namespace pollab::check {
namespace {

void cover_program(Coverage& coverage, const Program& program, const CancelTally& cancels) {
  for (const Exchange& exchange : program.exchanges) {
    const auto add = [&](std::string_view feature, bool used) {
      coverage.add("calls", feature, used ? exchange.receive_count() : 0);
    };
    add("wildcard receives", exchange.from_any_source || exchange.with_any_tag);
    add("probes", exchange.probe != ProbeStyle::none);
    add("synchronous sends", exchange.synchronous);
    add("truncations", exchange.truncates);
    add("sends left to finalize", exchange.send_wait == WaitStyle::detach);
  }
  coverage.add("calls", "cancels granted", cancels.granted);
  coverage.add("calls", "cancels too late", cancels.too_late);
}

/// How one-sided work has travelled.
struct RouteTally {
  void count(const scripted::Post& post) {
    using Kind = scripted::Post::Kind;
    if (post.kind == Kind::atomic) ++adapter_atomics;
    if (post.is_packet() && is_one_sided(post.header.kind))
      ++(post.kind == Kind::ring_write ? ring_packets : sent_packets);
  }

  std::uint64_t ring_packets = 0;
  std::uint64_t sent_packets = 0;
  std::uint64_t adapter_atomics = 0;
};

void cover_epochs(Coverage& coverage, const Program& program, const RouteTally& routes) {
  const auto add = [&](std::string_view item, auto calls_in) {
    std::uint64_t calls = 0;
    for (const Epoch& epoch : program.epochs) calls += calls_in(epoch);
    coverage.add("one-sided", item, calls);
  };
  const auto either = [](bool Epoch::*one, bool Epoch::*other) {
    return [=](const Epoch& epoch) {
      return (epoch.*one ? epoch.count : 0) + (epoch.*other ? epoch.count : 0);
    };
  };
  add("locks", [](const Epoch& epoch) { return epoch.lock ? 1U : 0U; });
  add("puts and gets", either(&Epoch::puts, &Epoch::gets));
  add("accumulates", either(&Epoch::accumulates, &Epoch::asks));
  add("atomic increments", either(&Epoch::adds, &Epoch::swaps));
  coverage.add("one-sided", "atomics by the adapter", routes.adapter_atomics);
  coverage.add("one-sided", "packets by ring", routes.ring_packets);
  coverage.add("one-sided", "packets by send/recv", routes.sent_packets);
}

void cover_counters(Coverage& coverage, const Counters& counters) {
  coverage.add("messages", ring_messages_item, counters.ring_messages);
  coverage.add("messages", "by send/recv", counters.send_recv_messages);
  coverage.add("messages", "to self", counters.self_messages);
  coverage.add("messages", "unexpected", counters.unexpected_messages);
  coverage.add("messages", "by rendezvous", counters.rendezvous_messages);
  coverage.add("shortages", "full rings", counters.fallback_ring_full + counters.ring_full_waits);
  coverage.add("shortages", "empty receive queues", counters.receiver_not_ready);
  coverage.add("shortages", "failed registrations", counters.registration_failures);
}

void cover_settings(Coverage& coverage, EngineConfig config) {
  SettingList settings;
  declare_settings(settings, config);
  for (const char* key :
       {"engine.fast_path", "engine.ring_full", "engine.wait", "engine.progress_thread"}) {
    const Setting& setting = *settings.find(key);
    for (const Choice& choice : setting.choices) {
      coverage.add(key, choice.name, setting.get() == SettingValue{choice.name} ? 1 : 0);
    }
  }
}

}  // namespace

EngineConfig Trial::config() const {
  EngineConfig config = base;
  SettingList settings;
  declare_settings(settings, config);
  for (const auto& [key, value] : drawn) settings.find(key)->assign(value);
  return config;
}

std::optional<Failure> run_trial(const Trial& trial, Coverage* coverage) {
  const EngineConfig config = trial.config();
  Verdict verdict;
  CancelTally cancels;
  MessageChecker messages(trial.program, verdict);
  WindowChecker windows(trial.program, verdict);
  RouteTally routes;
  scripted::ScriptedCluster cluster({.ranks = trial.program.ranks, .engine = config},
                                    trial.conditions);
  CreditChecker credits(cluster, config, verdict);
  auto& on_post = cluster.network().observers.on_post;
  on_post = [&routes, check_credits = on_post](const scripted::Post& post) {
    routes.count(post);
    check_credits(post);
  };
  for (Rank rank = 0; rank < cluster.size(); ++rank) windows.open(cluster[rank]);

  const JobResult result = cluster.run([&](Endpoint& endpoint) {
    interpret(trial.program, endpoint, messages, windows, cancels);
    return std::string();
  });
  if (verdict.failure()) return verdict.failure();
  if (result.status != JobStatus::ok) {
    return Failure{result.status == JobStatus::hang ? Fault::hang : Fault::broken_rule,
                   result.diagnosis};
  }
  if (std::optional<Failure> failure = windows.fault_in_memory()) return failure;

  if (coverage != nullptr) {
    Counters total;
    for (Rank rank = 0; rank < cluster.size(); ++rank) total += cluster[rank].counters();
    cover_counters(*coverage, total);
    cover_program(*coverage, trial.program, cancels);
    cover_epochs(*coverage, trial.program, routes);
    cover_settings(*coverage, config);
  }
  return std::nullopt;
}

}  // namespace pollab::check
