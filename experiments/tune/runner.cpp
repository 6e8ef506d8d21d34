#include "pollab/experiments/tune/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/row_json.hpp"

namespace pollab::tune {
namespace {

struct Errand {
  const Order* order = nullptr;
  Run run;
  std::string name;
};

std::string name_of_run(const Order& order, const Run& run) {
  return fmt::format("{}; point {}; seed {}", order.name, run.cell,
                     order.plan->point(run).job.seed);
}

}  // namespace

Runner::Runner(const Plan& study, RunnerOptions options)
    : backend_(study.backend()),
      options_(std::move(options)),
      copies_(backend_),
      inputs_(study.scenario(), backend_) {
  copies_.require_same_work(study, study.runs());
  if (options_.folder.empty()) return;
  outcomes_ = parse_saved_runs(copies_.lead_does([&] {
    return folder_.emplace(options_.folder, make_record(study), options_.if_present).saved_runs();
  }));
}

std::vector<std::vector<Row>> Runner::run(
    const std::vector<Order>& orders,
    const std::function<void(std::size_t, const std::vector<Row>&)>& finished) {
  std::vector<std::vector<std::string>> names(orders.size());
  std::vector<Errand> errands;
  std::set<std::string> planned;
  for (std::size_t at = 0; at < orders.size(); ++at) {
    for (const Run& run : orders[at].plan->runs()) {
      const std::string& name = names[at].emplace_back(name_of_run(orders[at], run));
      if (!outcomes_.contains(name) && planned.insert(name).second)
        errands.push_back({&orders[at], run, name});
    }
  }
  // A real machine's drift then falls on all orders alike.
  std::ranges::stable_sort(errands, {}, [](const Errand& each) { return each.run.repetition; });

  std::vector<std::vector<Row>> rows(orders.size());
  const auto hand_in_finished = [&] {
    for (std::size_t at = 0; at < orders.size(); ++at) {
      const auto is_known = [&](const std::string& name) { return outcomes_.contains(name); };
      if (!rows[at].empty() || !std::ranges::all_of(names[at], is_known)) continue;
      const Plan& plan = *orders[at].plan;
      for (const Run& run : plan.runs())
        rows[at].push_back(make_row(plan, run, outcomes_.at(names[at][run.index])));
      finished(at, rows[at]);
    }
  };
  const auto point_at = [&](std::size_t at) {
    const Order& order = *errands[at].order;
    Point point = order.plan->point(errands[at].run);
    if (order.adjust) order.adjust(point);
    return point;
  };
  hand_in_finished();
  run_points(errands.size(), point_at, backend_, options_.resources,
             [&](std::size_t at, const RunOutcome& outcome) {
               keep(errands[at].name, outcome);
               hand_in_finished();
             });
  return rows;
}

void Runner::keep(const std::string& name, const RunOutcome& outcome) {
  if (copies_.one_has_gone()) throw RunError(outcome.diagnosis);
  outcomes_[name] = outcome_from_json(copies_.lead_does([&] {
    inputs_.check();
    // An error may be the machine's, so resuming tries that run again.
    if (folder_ && outcome.status != JobStatus::error) folder_->add_run(name, outcome);
    return outcome_to_json(outcome);
  }));
  ++new_runs_;
}

void Runner::write_outputs(const Outputs& outputs) {
  if (folder_) folder_->write_outputs(outputs);
}

}  // namespace pollab::tune
