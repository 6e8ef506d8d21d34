// Turns what users write into a setting's value, and back.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t scale;
};

// Largest first, within the units that `show` uses; the rest are only read.
constexpr Unit byte_units[] = {
    {"TiB", 1LL << 40}, {"GiB", 1 << 30},  {"MiB", 1 << 20},      {"KiB", 1 << 10},
    {"B", 1},           {"", 1},           {"byte", 1},           {"bytes", 1},
    {"kB", 1'000},      {"MB", 1'000'000}, {"GB", 1'000'000'000}, {"TB", 1'000'000'000'000}};
constexpr Unit time_units[] = {{"s", 1'000'000'000'000},
                               {"ms", 1'000'000'000},
                               {"us", 1'000'000},
                               {"ns", 1'000},
                               {"ps", 1},
                               {"\u00b5s", 1'000'000},
                               {"\u03bcs", 1'000'000},
                               {"min", 60'000'000'000'000},
                               {"h", 3'600'000'000'000'000}};
constexpr Unit no_units[] = {{"", 1}};

/// Without outer blanks, in lower case, and with hyphens for underscores.
std::string folded(std::string_view text) {
  const std::size_t begin = text.find_first_not_of(" \t\r\n");
  if (begin == std::string_view::npos) return {};
  std::string result{text.substr(begin, text.find_last_not_of(" \t\r\n") + 1 - begin)};
  for (char& letter : result) {
    letter =
        letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

/// A number and one of the units. The wide type holds every 64-bit integer exactly.
template <class Real>
std::optional<Real> read_quantity(const std::string& text, std::span<const Unit> units) {
  Real number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  const std::string written_unit = folded({rest, end});
  if (number == 0 && written_unit.empty()) return number;
  for (const Unit& unit : units) {
    if (folded(unit.name) == written_unit) return number * static_cast<Real>(unit.scale);
  }
  return std::nullopt;
}

std::string show_bytes(std::int64_t bytes) {
  const Unit& unit =
      *std::find_if(std::begin(byte_units), std::end(byte_units), [&](const Unit& candidate) {
        return candidate.scale == 1 || (bytes != 0 && bytes % candidate.scale == 0);
      });
  return std::to_string(bytes / unit.scale) + " " + std::string{unit.name};
}

std::string show_duration(std::int64_t picoseconds) {
  const Unit& unit =
      *std::find_if(std::begin(time_units), std::end(time_units), [&](const Unit& candidate) {
        return candidate.scale == 1 || picoseconds >= candidate.scale;
      });
  // Adding the scale keeps the fraction's leading zeros.
  std::string fraction = std::to_string(picoseconds % unit.scale + unit.scale).substr(1);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return std::to_string(picoseconds / unit.scale) + (fraction.empty() ? "" : ".") + fraction + " " +
         std::string{unit.name};
}

/// A bound is kept as a double, which rounds the largest integers up.
std::int64_t saturated(long double number) {
  constexpr auto largest = std::numeric_limits<std::int64_t>::max();
  return number >= static_cast<long double>(largest) ? largest : std::llround(number);
}

std::vector<std::string> choice_names(const Setting& setting) {
  std::vector<std::string> names;
  for (const Choice& choice : setting.choices) names.push_back(choice.name);
  return names;
}

[[noreturn]] void refuse(const std::string& text, const std::string& why) {
  constexpr std::size_t most_quoted = 60;
  throw InputError{"\"" + text.substr(0, most_quoted) +
                   (text.size() > most_quoted ? "...\" " : "\" ") + why};
}

void check_range(const Setting& setting, const std::string& text, long double number) {
  if (number < setting.minimum || number > setting.maximum) {
    refuse(text, "is out of range; use " + setting.show_range());
  }
}

bool parse_flag(const std::string& text) {
  const std::string word = folded(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse(text, "is not a flag; write true or false");
}

std::string parse_choice(const Setting& setting, const std::string& text) {
  for (const Choice& choice : setting.choices) {
    if (folded(choice.name) == folded(text)) return choice.name;
  }
  refuse(text, "is not a choice here; did you mean \"" + nearest_name(text, choice_names(setting)) +
                   "\"? The choices are " + setting.show_range());
}

std::int64_t parse_integer(const Setting& setting, const std::string& text,
                           std::span<const Unit> units, const char* remedy) {
  const auto number = read_quantity<long double>(folded(text), units);
  if (!number) refuse(text, remedy);
  check_range(setting, text, *number);
  // Decimal fractions such as "0.1 kB" are not exact in binary, hence the tolerance.
  const bool whole = std::fabs(*number - std::round(*number)) < 1e-6L;
  if (!whole && setting.kind != SettingKind::duration)
    refuse(text, "is not a whole number; round it");
  return saturated(*number);
}

double parse_real(const Setting& setting, const std::string& text) {
  const Unit units[] = {{"", 1}, {setting.unit, 1}};
  const auto number = read_quantity<double>(folded(text), units);
  if (!number) refuse(text, "is not a number; use " + setting.show_range());
  check_range(setting, text, *number);
  return *number;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string plain_text(const SettingValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), std::get<double>(value)).ptr};
}

SettingValue Setting::parse(const SettingValue& written) const {
  const std::string text = plain_text(written);
  switch (kind) {
    case SettingKind::flag:
      return parse_flag(text);
    case SettingKind::count:
      return parse_integer(*this, text, no_units, "is not a number; write digits, such as 16");
    case SettingKind::bytes:
      return parse_integer(*this, text, byte_units,
                           "is not a size; write a number of bytes, or one with B, KiB, MiB or "
                           "GiB, such as \"64 KiB\"");
    case SettingKind::duration:
      return parse_integer(
          *this, text, time_units,
          "is not a duration; write a number with ps, ns, us, ms or s, such as \"1.5 us\"");
    case SettingKind::real:
      return parse_real(*this, text);
    case SettingKind::choice:
      return parse_choice(*this, text);
    case SettingKind::text:
      break;
  }
  return text;
}

std::string Setting::show(const SettingValue& value) const {
  if (kind == SettingKind::bytes) return show_bytes(std::get<std::int64_t>(value));
  if (kind == SettingKind::duration) return show_duration(std::get<std::int64_t>(value));
  return plain_text(value);
}

std::string Setting::show_range() const {
  switch (kind) {
    case SettingKind::flag:
      return "true, false";
    case SettingKind::text:
      return "text";
    case SettingKind::real:
      return show(minimum) + " to " + show(maximum) + (unit.empty() ? "" : " ") + unit;
    case SettingKind::choice: {
      std::string names;
      for (const Choice& choice : choices) {
        names += (names.empty() ? "" : ", ") + choice.name + (choice.unsafe ? " (unsafe)" : "");
      }
      return names;
    }
    default:
      return show(saturated(minimum)) + " to " + show(saturated(maximum));
  }
}

std::string nearest_name(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 200;
  const std::string wanted = folded(word.substr(0, longest_compared));
  std::string nearest;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, folded(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace pollab
