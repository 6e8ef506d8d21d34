#include "pollab/experiments/tune/dimension.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <limits>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/scenario/point_builder.hpp"

namespace pollab::tune {
namespace {

struct UsualKey {
  std::string key;
  /// Empty for a choice.
  std::vector<std::int64_t> values;
  std::uint64_t Counters::*relieves = nullptr;
};

/// In the order of a descent. Who has a ring comes first, for without rings all strategies are one.
const std::vector<UsualKey>& usual_keys() {
  constexpr std::int64_t kib = 1024;
  static const std::vector<UsualKey> keys = {
      {"engine.ring_threshold", {1, 16, 64, 256, 1024}},
      {"engine.fast_path"},
      {"engine.polling"},
      {"engine.ring_limit", {4, 16, 64, 256, 1024, 4096}, &Counters::fallback_no_ring},
      {"engine.eager_limit",
       {kib, 4 * kib, 8 * kib, 16 * kib, 32 * kib, 64 * kib, 256 * kib},
       &Counters::rendezvous_messages},
      {"engine.ring_slot_bytes",
       {256, 512, kib, 2 * kib, 4 * kib, 8 * kib, 16 * kib, 32 * kib},
       &Counters::fallback_too_big},
      {"engine.ring_slots", {4, 8, 16, 32, 64, 128}, &Counters::fallback_ring_full},
      {"engine.receive_queue_entries",
       {64, 128, 256, 512, 1024, 2048, 4096},
       &Counters::receiver_not_ready}};
  return keys;
}

const UsualKey* find_usual(const std::string& key) {
  const auto found = std::ranges::find(usual_keys(), key, &UsualKey::key);
  return found == usual_keys().end() ? nullptr : &*found;
}

std::vector<SettingValue> multiples_of_present(const Setting& setting) {
  std::vector<SettingValue> values;
  for (const double factor : {1.0 / 16, 1.0 / 4, 1.0 / 2, 2.0, 4.0, 16.0}) {
    const double value =
        std::clamp(number_of(setting.get()).value_or(0) * factor, setting.minimum, setting.maximum);
    values.push_back(setting.kind == SettingKind::real
                         ? SettingValue{value}
                         : SettingValue{static_cast<std::int64_t>(value)});
  }
  return values;
}

std::vector<SettingValue> usual_values(const Assignment& named, const Setting& setting,
                                       Rank most_ranks) {
  std::vector<SettingValue> values;
  if (const UsualKey* usual = find_usual(setting.key))
    values.assign(usual->values.begin(), usual->values.end());
  if (setting.kind == SettingKind::flag) values = {false, true};
  for (const Choice& choice : setting.choices) {
    if (!choice.unsafe) values.emplace_back(choice.name);
  }
  if (values.empty() && number_of(setting.get()) > 0) values = multiples_of_present(setting);
  if (values.empty()) reject(named, fmt::format("give its values, as in {}=[A,B]", named.key));
  if (setting.key == "engine.ring_limit") {
    // All caps that leave room for every peer are the same.
    const SettingValue peers = std::int64_t{most_ranks - 1};
    const auto roomy = std::ranges::lower_bound(values, peers);
    values.erase(roomy == values.end() || setting.get() >= peers ? roomy : roomy + 1, values.end());
  }
  const bool is_unsafe = std::ranges::any_of(setting.choices, [&](const Choice& choice) {
    return choice.unsafe && SettingValue{choice.name} == setting.get();
  });
  if (!is_unsafe) values.push_back(setting.get());
  return values;
}

std::vector<SettingValue> named_values(const Assignment& named, const Setting& setting) {
  std::vector<SettingValue> values;
  try {
    for (const SettingValue& value : named.values) values.push_back(setting.parse(value));
  } catch (const InputError& error) {
    reject(named, error.what());
  }
  return values;
}

void drop_repeats(std::vector<SettingValue>& values) {
  std::vector<SettingValue> distinct;
  for (SettingValue& value : values) {
    if (std::ranges::count(distinct, value) == 0) distinct.push_back(std::move(value));
  }
  values = std::move(distinct);
}

std::optional<double> number_in_text(const SettingValue& value) {
  double number = 0;
  const bool is_number = boost::conversion::try_lexical_convert(plain_text(value), number);
  return is_number && std::isfinite(number) ? std::optional{number} : std::nullopt;
}

}  // namespace

std::vector<std::string> default_keys() {
  std::vector<std::string> keys;
  for (const UsualKey& usual : usual_keys()) keys.push_back(usual.key);
  return keys;
}

Dimension make_dimension(const Assignment& named, const Setting& setting, Rank most_ranks) {
  const UsualKey* usual = find_usual(setting.key);
  Dimension dimension{.key = setting.key,
                      .values = named.values.empty() ? usual_values(named, setting, most_ranks)
                                                     : named_values(named, setting),
                      .is_numeric = number_of(setting.get()).has_value(),
                      .relieves = usual == nullptr ? nullptr : usual->relieves};
  drop_repeats(dimension.values);
  if (dimension.is_numeric) std::ranges::sort(dimension.values);
  if (setting.kind == SettingKind::bytes || setting.kind == SettingKind::duration) {
    for (SettingValue& value : dimension.values) value = setting.show(value);
  }
  dimension.start = nearest_value(dimension, setting, setting.get());
  return dimension;
}

Dimension make_text_dimension(const Assignment& named, const std::string& present) {
  if (named.values.empty())
    reject(named, fmt::format("give its values, as in {}=[16,256]", named.key));
  Dimension dimension{.key = named.key};
  for (const SettingValue& value : named.values) dimension.values.emplace_back(plain_text(value));
  drop_repeats(dimension.values);
  dimension.is_numeric = std::ranges::all_of(
      dimension.values, [](const auto& value) { return number_in_text(value).has_value(); });
  if (dimension.is_numeric) std::ranges::sort(dimension.values, {}, number_in_text);
  const auto own = std::ranges::find(dimension.values, SettingValue{present});
  dimension.start = own == dimension.values.end()
                        ? (dimension.values.size() - 1) / 2
                        : static_cast<std::size_t>(own - dimension.values.begin());
  return dimension;
}

std::size_t nearest_value(const Dimension& dimension, const Setting& setting,
                          const SettingValue& parsed) {
  const auto distance = [&](const SettingValue& written) {
    const SettingValue value = setting.parse(written);
    if (!dimension.is_numeric) return value == parsed ? 0.0 : 1.0;
    return std::abs(std::asinh(*number_of(value)) - std::asinh(*number_of(parsed)));
  };
  return static_cast<std::size_t>(std::ranges::min_element(dimension.values, {}, distance) -
                                  dimension.values.begin());
}

}  // namespace pollab::tune
