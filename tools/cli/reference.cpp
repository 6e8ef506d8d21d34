#include "pollab/tools/cli/reference.hpp"

#include <fmt/core.h>

#include "pollab/experiments/results/columns.hpp"
#include "pollab/experiments/results/device_view.hpp"
#include "pollab/experiments/results/verdict/measure.hpp"
#include "pollab/experiments/scenario/costs.hpp"
#include "pollab/experiments/scenario/mv2.hpp"

namespace pollab {
namespace {

/// The keys of a point that is left at its defaults.
struct DefaultKeys {
  explicit DefaultKeys(const StrategyCatalog& strategies) {
    point.job.engine.strategies = &strategies;
    declare_settings(settings, point);
  }

  Point point;
  SettingList settings;
};

std::string_view kind_name(SettingKind kind) {
  constexpr std::string_view names[] = {"flag",   "count", "size",  "duration",
                                        "number", "text",  "choice"};
  return names[static_cast<std::size_t>(kind)];
}

std::string default_of(const Setting& setting) {
  if (is_required_key(setting.key)) return "(required)";
  if (hardware_settings().find(setting.key) != nullptr) return "(the profile's)";
  const std::string shown = setting.show(setting.get());
  return shown.empty() ? "(empty)" : shown;
}

Table choices_of(const Setting& setting) {
  Table table;
  for (const Choice& choice : setting.choices) {
    table.push_back({text_field("name", choice.name), text_field("help", choice.help)});
  }
  return table;
}

Table list_strategies(const StrategyCatalog& strategies) {
  return choices_of(*DefaultKeys{strategies}.settings.find("engine.polling"));
}

Table list_workloads(const StrategyCatalog& strategies) {
  return choices_of(*DefaultKeys{strategies}.settings.find("workload.pattern"));
}

Table list_profiles(const StrategyCatalog&) {
  Table table;
  for (const std::string& name : builtin_profile_names()) {
    table.push_back({text_field("name", name), text_field("help", load_profile(name).description)});
  }
  return table;
}

Table list_keys(const StrategyCatalog& strategies) {
  const DefaultKeys defaults{strategies};
  Table table;
  const auto add = [&](std::string_view key, SettingKind kind, std::string_view initial,
                       std::string_view range, std::string_view help) {
    table.push_back({text_field("key", key), text_field("type", kind_name(kind)),
                     text_field("default", initial), text_field("range", range),
                     text_field("help", help)});
  };
  add("name", SettingKind::text, "(the file's)", "text",
      "The scenario's title. It cannot be swept.");
  add("plugins", SettingKind::text, "(none)", "paths",
      "Shared libraries that add strategies. A list loads them all.");
  add("measure", SettingKind::text, "time_us", "columns",
      "The column that variants are judged on. A list names several, of which the first decides, "
      "and is not swept.");
  add("tolerance", SettingKind::real, "1%", "0% to 100%",
      "Smaller differences are ties. It cannot be swept.");
  for (const Setting& setting : defaults.settings.all()) {
    std::string help = setting.help;
    const bool has_own_section =
        setting.key == "engine.polling" || setting.key == "workload.pattern";
    for (const Choice& choice : setting.choices) {
      if (has_own_section) break;
      help +=
          fmt::format(" {}: {}{}", choice.name, choice.help, choice.help.ends_with('.') ? "" : ".");
    }
    add(setting.key, setting.kind, default_of(setting), setting.show_range(), help);
  }
  return table;
}

Table list_columns(const StrategyCatalog&) {
  Table table;
  const auto add = [&](std::string_view name, std::string_view help) {
    const Measure* measure = find_measure(name);
    table.push_back({text_field("column", name), text_field("help", help),
                     text_field("better", measure == nullptr ? "" : better_name(measure->better))});
  };
  add("variant", "The variant's name, or \"default\" if the scenario has none.");
  add("ranks", "The size of the job. Each other swept key follows, under its dotted name.");
  for (const Column& column : result_columns()) add(column.name, column.help);
  for (const ExtraColumn& extra : extra_columns()) {
    add(extra.name, fmt::format("Only for {}. {}", extra.pattern, extra.help));
  }
  add("step.NAME.mean_us",
      "Only for steps. The time that a rank spends in that step, for each iteration of the whole.");
  add("step.NAME.max_us", "The same for the rank that spends most there.");
  for (const DeviceColumn& seen : device_columns())
    add(seen.name, fmt::format("Only on the backend device. {}", seen.help));
  add("library", "Only on the backend device. The library that the ranks loaded.");
  add("library_checksum", "Only on the backend device. Of that library's files.");
  add("blind_to_polling",
      "Only on the backend device. True if none of the library's code was counted.");
  add("likely_low_us",
      "Only for a simulated run. About four real ones in five would have a time_us between this "
      "and the next.");
  add("likely_high_us", "The upper end. The two draw apart beyond what was validated.");
  add("KEY_us", "Last, for each swept duration: the value of the column KEY, as a number.");
  return table;
}

Table list_mv2(const StrategyCatalog&) {
  Table table;
  for (const Mv2Variable& variable : mv2_variables()) {
    table.push_back({text_field("variable", variable.name),
                     text_field("key", variable.key.empty() ? "(ignored)" : variable.key),
                     text_field("remark", variable.remark)});
  }
  return table;
}

}  // namespace

const std::vector<ReferenceSection>& reference_sections() {
  static const std::vector<ReferenceSection> sections = {
      {"strategies", "The values of engine.polling.", list_strategies},
      {"workloads", "The values of workload.pattern.", list_workloads},
      {"profiles", "The built-in values of platform.profile.", list_profiles},
      {"keys", "What a scenario or --set can set. A list for any key is an axis of the sweep.",
       list_keys},
      {"columns",
       "Of results.csv. Counters and times are summed over the ranks of the timed region. Any that "
       "has a better direction can be the measure.",
       list_columns},
      {"mv2", "The variables that --mv2-env reads.", list_mv2}};
  return sections;
}

}  // namespace pollab
