#include "pollab/tools/calibrate/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pollab/experiments/scenario/costs.hpp"

namespace pollab::calibration {
namespace {

std::string key_of(std::string_view name) {
  return fmt::format("platform.{}", name);
}

SettingValue rounded_value(const std::string& key, double value) {
  const Setting& setting = *hardware_settings().find(key);
  value = std::clamp(four_digits(value), setting.minimum, setting.maximum);
  return setting.kind == SettingKind::real ? SettingValue{value}
                                           : SettingValue{std::int64_t{std::llround(value)}};
}

}  // namespace

ProfileParameter& parameter_named(Profile& profile, std::string_view name) {
  return profile.at(key_of(name));
}

double magnitude(const Profile& profile, std::string_view name) {
  const SettingValue& value = profile.at(key_of(name)).value;
  if (const auto* curve = std::get_if<std::string>(&value))
    return ProbeCurve::parse(*curve).points.back().probe_ns;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  return std::get<double>(value);
}

void set_magnitude(Profile& profile, std::string_view name, double value) {
  ProfileParameter& parameter = parameter_named(profile, name);
  if (const auto* text = std::get_if<std::string>(&parameter.value)) {
    ProbeCurve curve = ProbeCurve::parse(*text);
    const double factor = value / curve.points.back().probe_ns;
    for (ProbeCurve::Point& point : curve.points)
      point.probe_ns = four_digits(point.probe_ns * factor);
    parameter.value = curve.text();
    return;
  }
  parameter.value = rounded_value(parameter.key, value);
  parameter.range.reset();
}

void widen_range(Profile& profile, std::string_view name, double value) {
  ProfileParameter& parameter = parameter_named(profile, name);
  if (std::holds_alternative<std::string>(parameter.value)) return;
  const SettingValue end = rounded_value(parameter.key, value);
  const auto [least, most] =
      parameter.range.value_or(Range<SettingValue>{parameter.value, parameter.value});
  if (least <= end && end <= most) return;
  parameter.range = {std::min(least, end), std::max(most, end)};
}

void set_origin(Profile& profile, std::string_view name, Origin origin, std::string source) {
  ProfileParameter& parameter = parameter_named(profile, name);
  parameter.origin = origin;
  parameter.source = std::move(source);
}

double four_digits(double value) {
  return std::stod(fmt::format("{:.4g}", value));
}

}  // namespace pollab::calibration
