// The words in which a check's findings reach the user.
#include <fmt/format.h>

#include "pollab/tools/check/check.hpp"

namespace pollab::check {
namespace {

std::string indented(const std::string& lines) {
  std::string text;
  for (const char letter : lines.ends_with('\n') ? lines : lines + '\n') {
    if (text.empty() || text.back() == '\n') text += "    ";
    text += letter;
  }
  return text;
}

std::string settings_text(const WrittenSettings& drawn) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : drawn) settings.push_back(key + " = " + value);
  if (settings.empty()) return "none beyond yours and the defaults";
  return fmt::to_string(fmt::join(settings, ", "));
}

std::string fabric_text(const scripted::Conditions& conditions) {
  const scripted::Conditions benign;
  std::string text = conditions.timing_seed ? "ranks and packets are held up at random"
                                            : "packets arrive at once and ranks take turns";
  if (conditions.send_queue_entries != benign.send_queue_entries) {
    text += fmt::format("; send queues hold {}", conditions.send_queue_entries);
  }
  for (const auto& [percent, what] :
       {std::pair{conditions.refusal_percent, "posts find the queue full"},
        std::pair{conditions.registration_failure_percent, "registrations fail"},
        std::pair{conditions.ring_failure_percent, "rings find no memory"}}) {
    if (percent > 0) text += fmt::format("; {}% of {}", percent, what);
  }
  if (!conditions.may_cache_registrations) text += "; registrations may not be cached";
  if (!conditions.solicited_writes_complete) text += "; a ring write wakes without a completion";
  if (!conditions.has_windows) text += "; windows cannot be registered";
  if (!conditions.has_atomics) text += "; the adapter has no atomics";
  return text;
}

std::string failure_text(const Plan& plan, const Counterexample& counterexample) {
  const auto& [trial, failure] = counterexample.failing;
  return fmt::format(
      "{} FAILED: {} in program {} of seed {}. Shrunk, the program is:\n\n{}\n"
      "What went wrong:\n\n{}\nSettings that it needs: {}\nFabric: {}\n",
      plan.engine.polling, name_of(failure.fault), counterexample.program_number, plan.seed,
      indented(listing(trial.program)), indented(failure.detail), settings_text(trial.drawn),
      fabric_text(trial.conditions));
}

std::string pass_text(const Plan& plan, const Coverage& coverage) {
  std::string text =
      fmt::format("{} passed {} program{} of seed {}. Covered:\n\n", plan.engine.polling,
                  plan.programs, plan.programs == 1 ? "" : "s", plan.seed);
  constexpr std::size_t name_columns = 26;
  constexpr std::size_t line_columns = 100;
  for (const Coverage::Group& group : coverage.groups()) {
    std::string line = fmt::format("{:{}}", "  " + group.name, name_columns);
    for (const Coverage::Item& item : group.items) {
      const bool last = &item == &group.items.back();
      const std::string words = fmt::format(" {} {}{}", item.count, item.name, last ? "" : ",");
      if (line.size() + words.size() > line_columns) {
        text += line + '\n';
        line.assign(name_columns, ' ');
      }
      line += words;
    }
    text += line + '\n';
  }
  return text +
         (coverage.count(ring_messages_item) == 0
              ? "\nNo message used a ring, so this says nothing about how rings are polled.\n"
              : "\nThis is evidence, not proof.\n");
}

}  // namespace

std::string describe(const Plan& plan, const Findings& findings) {
  return findings.counterexample ? failure_text(plan, *findings.counterexample)
                                 : pass_text(plan, findings.coverage);
}

}  // namespace pollab::check
