// Stored JSON is read as warily as a scenario, since people edit it and disks damage it.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pollab/engine/settings.hpp"

namespace pollab {

/// A value and its place in a document. Whatever is not as asked for is an InputError that names
/// the place, as in "shard.count"; the caller adds the file and the remedy.
class JsonMember {
 public:
  /// The whole document.
  [[nodiscard]] static JsonMember parse(std::string_view text);

  [[nodiscard]] JsonMember at(const std::string& name) const;
  /// For a member that older files lack.
  [[nodiscard]] std::optional<JsonMember> find(const std::string& name) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonMember>> members() const;
  [[nodiscard]] std::vector<JsonMember> elements() const;

  /// Applies `read` to each element.
  template <class Read>
  [[nodiscard]] auto each(Read read) const {
    std::vector<std::invoke_result_t<Read, const JsonMember&>> items;
    for (const JsonMember& element : elements()) items.push_back(std::invoke(read, element));
    return items;
  }

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_null() const;

  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double real() const;
  /// Any of those, or a whole number.
  [[nodiscard]] SettingValue scalar() const;
  /// The place of the text among `names`.
  [[nodiscard]] std::size_t one_of(const std::vector<std::string>& names) const;

  /// Never negative.
  template <std::integral T = std::uint64_t>
  [[nodiscard]] T count(std::uint64_t least = 0,
                        std::uint64_t most = std::numeric_limits<T>::max()) const {
    return static_cast<T>(count_within(least, most));
  }

  /// The value of an enumeration whose `name_of` is the text, given its last enumerator.
  template <class Enum>
  [[nodiscard]] Enum enumerator(std::string_view (*name_of)(Enum), Enum last) const {
    std::vector<std::string> names;
    for (int at = 0; at <= static_cast<int>(last); ++at)
      names.emplace_back(name_of(static_cast<Enum>(at)));
    return static_cast<Enum>(one_of(names));
  }

  [[noreturn]] void fail(const std::string& cause) const;
  /// Fails with what it should be, and what it is.
  void expect(bool is_right, std::string_view what) const;

 private:
  using Value = nlohmann::ordered_json;

  JsonMember(std::shared_ptr<const Value> value, std::string place)
      : value_(std::move(value)), place_(std::move(place)) {}
  [[nodiscard]] JsonMember child(const Value& value, const std::string& name) const;
  [[nodiscard]] std::uint64_t count_within(std::uint64_t least, std::uint64_t most) const;

  /// It shares the ownership of the whole document.
  std::shared_ptr<const Value> value_;
  std::string place_;
};

}  // namespace pollab
