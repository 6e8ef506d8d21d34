// The values of the keys that backends declare, held without naming any backend's structure.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "pollab/engine/settings.hpp"

namespace pollab {

/// A `Config` is a structure of defaults with a `declare_settings(SettingList&, Config&)`.
class BackendSettings {
 public:
  /// Adds the keys of `Config` to the list, bound to this object.
  template <class Config>
  void declare(SettingList& list) {
    const auto scratch = std::make_shared<Config>();
    SettingList keys;
    declare_settings(keys, *scratch);
    for (const Setting& key : keys.all()) list.add(rebound(key, scratch));
  }

  /// The defaults, with whatever has been set over them.
  template <class Config>
  [[nodiscard]] Config as() const {
    Config config;
    SettingList keys;
    declare_settings(keys, config);
    store_in(keys);
    return config;
  }

 private:
  /// `key` is bound to `scratch`, where it still checks each value.
  [[nodiscard]] Setting rebound(const Setting& key, const std::shared_ptr<void>& scratch);
  void store_in(const SettingList& keys) const;

  std::map<std::string, SettingValue> values_;
};

}  // namespace pollab
