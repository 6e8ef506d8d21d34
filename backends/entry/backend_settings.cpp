#include "pollab/backends/entry/backend_settings.hpp"

namespace pollab {

Setting BackendSettings::rebound(const Setting& key, const std::shared_ptr<void>& scratch) {
  Setting setting = key;
  setting.get = [this, name = key.key, default_value = key.get()] {
    const auto found = values_.find(name);
    return found == values_.end() ? default_value : found->second;
  };
  setting.store = [this, key, kept_alive = scratch](const SettingValue& value) {
    key.store(value);
    values_[key.key] = key.get();
  };
  return setting;
}

void BackendSettings::store_in(const SettingList& keys) const {
  for (const auto& [name, value] : values_) {
    if (const Setting* key = keys.find(name)) key->store(value);
  }
}

}  // namespace pollab
