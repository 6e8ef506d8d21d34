// Keys, declared once beside the structure that they fill. Parsing, `pollab list` and the
// reference page all read these declarations; a key's default is its field's initial value.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

/// Sizes are integers of bytes, durations integers of picoseconds, and choices their names.
using SettingValue = std::variant<bool, std::int64_t, double, std::string>;

/// Without a unit. A real has the fewest digits that read back exactly.
[[nodiscard]] std::string plain_text(const SettingValue& value);

enum class SettingKind : std::uint8_t { flag, count, bytes, duration, real, text, choice };

struct Choice {
  std::string name;
  std::string help;
  bool unsafe = false;  ///< Known to hang correct programs, and labelled so wherever it is listed.
};

struct Setting {
  std::string key;  ///< Dotted, as in "engine.ring_slots".
  SettingKind kind = SettingKind::text;
  std::string help;
  std::string unit;  ///< Of a real; the other kinds imply theirs.
  double minimum = 0;
  double maximum = 0;
  std::vector<Choice> choices;
  std::function<SettingValue()> get;
  /// Takes a value that `parse` returned. It may throw InputError.
  std::function<void(const SettingValue&)> store;

  /// Checks and converts what a user wrote: a number, or text such as "64 kib", "1.5 us" or "Full".
  /// Throws InputError with the cause and the remedy; the caller adds file, line and key.
  [[nodiscard]] SettingValue parse(const SettingValue& written) const;
  void assign(const SettingValue& written) const { store(parse(written)); }
  /// Text for people, such as "64 KiB", which `parse` turns back into exactly `value`.
  [[nodiscard]] std::string show(const SettingValue& value) const;
  /// The accepted values, such as "1 to 4096" or "put, get".
  [[nodiscard]] std::string show_range() const;
};

template <class T>
struct Range {
  T minimum;
  T maximum;
};

/// Declarations bound to the fields of live structures, which must outlive the list.
class SettingList {
 public:
  void add(Setting setting) { settings_.push_back(std::move(setting)); }

  void flag(std::string key, bool& field, std::string help);
  void duration(std::string key, Picoseconds& field, Range<Picoseconds> range, std::string help);
  void real(std::string key, double& field, Range<double> range, std::string unit,
            std::string help);
  void text(std::string key, std::string& field, std::string help);
  void choice(std::string key, std::string& field, std::vector<Choice> choices, std::string help);

  template <std::integral T>
  void count(std::string key, T& field, Range<std::int64_t> range, std::string help) {
    add_integer(std::move(key), SettingKind::count, range, std::move(help), bind(field));
  }

  template <std::integral T>
  void bytes(std::string key, T& field, Range<std::int64_t> range, std::string help) {
    add_integer(std::move(key), SettingKind::bytes, range, std::move(help), bind(field));
  }

  /// `choices` lists the enumerators in order, from zero.
  template <class Enum>
  requires std::is_enum_v<Enum>
  void choice(std::string key, Enum& field, std::vector<Choice> choices, std::string help) {
    add_enumeration(std::move(key), std::move(choices), std::move(help), bind(field));
  }

  [[nodiscard]] const std::vector<Setting>& all() const { return settings_; }
  [[nodiscard]] const Setting* find(std::string_view key) const;

  /// Every value as text, from which `restore` fills the same keys in another process.
  [[nodiscard]] std::string save() const;
  /// Passes over saved keys that this list does not declare.
  void restore(const std::string& saved) const;

 private:
  struct IntegerField {
    std::function<std::int64_t()> get;
    std::function<void(std::int64_t)> set;
  };

  template <class T>
  static IntegerField bind(T& field) {
    return {[&field] { return static_cast<std::int64_t>(field); },
            [&field](std::int64_t value) { field = static_cast<T>(value); }};
  }

  void add_integer(std::string key, SettingKind kind, Range<std::int64_t> range, std::string help,
                   const IntegerField& field);
  void add_enumeration(std::string key, std::vector<Choice> choices, std::string help,
                       const IntegerField& field);

  std::vector<Setting> settings_;
};

/// The candidate that the fewest edits turn `word` into, ignoring letter case.
[[nodiscard]] std::string nearest_name(std::string_view word,
                                       const std::vector<std::string>& candidates);

}  // namespace pollab
