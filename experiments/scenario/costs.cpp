#include "pollab/experiments/scenario/costs.hpp"

namespace pollab {

const SettingList& hardware_settings() {
  static Hardware unused;
  static const SettingList settings = [] {
    SettingList list;
    declare_settings(list, unused);
    return list;
  }();
  return settings;
}

std::string shown_value(const ProfileParameter& parameter) {
  const Setting& setting = *hardware_settings().find(parameter.key);
  return setting.show(parameter.value) + (setting.unit.empty() ? "" : " ") + setting.unit;
}

}  // namespace pollab
