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
  scripted::ScriptedCluster cluster({.ranks = trial.program.ranks, .engine = config},
                                    trial.conditions);
  CreditChecker credits(cluster, config, verdict);

  const JobResult result = cluster.run([&](Endpoint& endpoint) {
    interpret(trial.program, endpoint, messages, cancels);
    return std::string();
  });
  if (verdict.failure()) return verdict.failure();
  if (result.status != JobStatus::ok) {
    return Failure{result.status == JobStatus::hang ? Fault::hang : Fault::broken_rule,
                   result.diagnosis};
  }

  if (coverage != nullptr) {
    Counters total;
    for (Rank rank = 0; rank < cluster.size(); ++rank) total += cluster[rank].counters();
    cover_counters(*coverage, total);
    cover_program(*coverage, trial.program, cancels);
    cover_settings(*coverage, config);
  }
  return std::nullopt;
}

}  // namespace pollab::check
