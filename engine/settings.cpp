#include "pollab/engine/settings.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace pollab {

void SettingList::flag(std::string key, bool& field, std::string help) {
  add({.key = std::move(key),
       .kind = SettingKind::flag,
       .help = std::move(help),
       .get = [&field] { return SettingValue{field}; },
       .store = [&field](const SettingValue& value) { field = std::get<bool>(value); }});
}

void SettingList::duration(std::string key, Picoseconds& field, Range<Picoseconds> range,
                           std::string help) {
  add_integer(std::move(key), SettingKind::duration, {range.minimum.count(), range.maximum.count()},
              std::move(help),
              {[&field] { return field.count(); },
               [&field](std::int64_t value) { field = Picoseconds{value}; }});
}

void SettingList::real(std::string key, double& field, Range<double> range, std::string unit,
                       std::string help) {
  add({.key = std::move(key),
       .kind = SettingKind::real,
       .help = std::move(help),
       .unit = std::move(unit),
       .minimum = range.minimum,
       .maximum = range.maximum,
       .get = [&field] { return SettingValue{field}; },
       .store = [&field](const SettingValue& value) { field = std::get<double>(value); }});
}

void SettingList::text(std::string key, std::string& field, std::string help) {
  add({.key = std::move(key),
       .kind = SettingKind::text,
       .help = std::move(help),
       .get = [&field] { return SettingValue{field}; },
       .store = [&field](const SettingValue& value) { field = std::get<std::string>(value); }});
}

void SettingList::choice(std::string key, std::string& field, std::vector<Choice> choices,
                         std::string help) {
  text(std::move(key), field, std::move(help));
  settings_.back().kind = SettingKind::choice;
  settings_.back().choices = std::move(choices);
}

void SettingList::add_integer(std::string key, SettingKind kind, Range<std::int64_t> range,
                              std::string help, const IntegerField& field) {
  add({.key = std::move(key),
       .kind = kind,
       .help = std::move(help),
       .minimum = static_cast<double>(range.minimum),
       .maximum = static_cast<double>(range.maximum),
       .get = [field] { return SettingValue{field.get()}; },
       .store = [field](const SettingValue& value) { field.set(std::get<std::int64_t>(value)); }});
}

void SettingList::add_enumeration(std::string key, std::vector<Choice> choices, std::string help,
                                  const IntegerField& field) {
  auto get = [field, choices] {
    return SettingValue{choices.at(static_cast<std::size_t>(field.get())).name};
  };
  auto store = [field, choices](const SettingValue& value) {
    const auto chosen = std::find_if(choices.begin(), choices.end(), [&](const Choice& candidate) {
      return candidate.name == std::get<std::string>(value);
    });
    field.set(chosen - choices.begin());
  };
  add({.key = std::move(key),
       .kind = SettingKind::choice,
       .help = std::move(help),
       .choices = std::move(choices),
       .get = get,
       .store = store});
}

const Setting* SettingList::find(std::string_view key) const {
  const auto found = std::find_if(settings_.begin(), settings_.end(),
                                  [key](const Setting& setting) { return setting.key == key; });
  return found == settings_.end() ? nullptr : &*found;
}

std::string SettingList::save() const {
  std::ostringstream saved;
  for (const Setting& setting : settings_) {
    saved << setting.key << ' ' << std::quoted(setting.show(setting.get())) << '\n';
  }
  return saved.str();
}

void SettingList::restore(const std::string& saved) const {
  std::istringstream lines{saved};
  std::string key;
  std::string shown;
  while (lines >> key >> std::quoted(shown)) {
    const Setting* setting = find(key);
    // A default may lie outside the range that users can write, to mean "not set".
    if (setting != nullptr && shown != setting->show(setting->get())) setting->assign(shown);
  }
}

}  // namespace pollab
