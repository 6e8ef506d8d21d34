#include "pollab/experiments/results/json_member.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/experiments/results/json_support.hpp"
#include "pollab/files/shape.hpp"

namespace pollab {
namespace {

constexpr std::size_t max_quoted_bytes = 200;

std::string describe_json(const Json& json) {
  if (json.is_object()) return "an object";
  if (json.is_array()) return json.empty() ? "an empty list" : "a list";
  return dump(json).substr(0, max_quoted_bytes);
}

}  // namespace

JsonMember JsonMember::parse(std::string_view text) {
  if (const std::optional<ShapeFault> fault = find_shape_fault(text))
    throw InputError(fmt::format("it is damaged at line {}: {}", fault->line, fault->cause));
  try {
    return {std::make_shared<const Value>(Value::parse(text)), ""};
  } catch (const Value::exception& error) {
    // It begins with the library's own number for the error.
    const std::string_view cause = error.what();
    throw InputError(
        fmt::format("it is damaged: {}", cause.substr(cause.find(' ') + 1, max_quoted_bytes)));
  }
}

JsonMember JsonMember::child(const Value& value, const std::string& name) const {
  return {{value_, &value}, place_.empty() ? name : place_ + '.' + name};
}

JsonMember JsonMember::at(const std::string& name) const {
  if (std::optional<JsonMember> member = find(name)) return std::move(*member);
  child(*value_, name).fail("it is missing");
}

std::optional<JsonMember> JsonMember::find(const std::string& name) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(name);
  return found == value_->end() ? std::nullopt : std::optional{child(*found, name)};
}

std::vector<std::pair<std::string, JsonMember>> JsonMember::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonMember>> all;
  for (const auto& [name, value] : value_->items()) all.emplace_back(name, child(value, name));
  return all;
}

std::vector<JsonMember> JsonMember::elements() const {
  expect(is_list(), "a list");
  std::vector<JsonMember> all;
  for (const Value& value : *value_)
    all.push_back({{value_, &value}, fmt::format("{}[{}]", place_, all.size())});
  return all;
}

bool JsonMember::is_list() const {
  return value_->is_array();
}

bool JsonMember::is_null() const {
  return value_->is_null();
}

bool JsonMember::flag() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::string JsonMember::text() const {
  expect(value_->is_string(), "text in quotes");
  return value_->get<std::string>();
}

double JsonMember::real() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

SettingValue JsonMember::scalar() const {
  if (value_->is_boolean()) return flag();
  if (value_->is_number_unsigned()) return count<std::int64_t>();
  if (value_->is_number_integer()) return value_->get<std::int64_t>();
  if (value_->is_number()) return real();
  expect(value_->is_string(), "a number, text, true or false");
  return text();
}

std::size_t JsonMember::one_of(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) expect(false, fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

std::uint64_t JsonMember::count_within(std::uint64_t least, std::uint64_t most) const {
  const std::uint64_t number = value_->is_number_unsigned() ? value_->get<std::uint64_t>() : 0;
  if (!value_->is_number_unsigned() || number < least || number > most) {
    expect(false, least == most ? std::to_string(least)
                                : fmt::format("a whole number from {} to {}", least, most));
  }
  return number;
}

void JsonMember::fail(const std::string& cause) const {
  throw InputError(place_.empty() ? "it is damaged: " + cause
                                  : fmt::format("it is damaged at {}: {}", place_, cause));
}

void JsonMember::expect(bool is_right, std::string_view what) const {
  if (!is_right) fail(fmt::format("expected {}, not {}", what, describe_json(*value_)));
}

}  // namespace pollab
