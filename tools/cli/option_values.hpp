// Options whose values are written as a key's would be.
#pragma once

#include <string>

#include "pollab/engine/errors.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab {

/// Throws InputError that begins with the option's name.
inline SettingValue parse_option(const std::string& option, const Setting& form,
                                 const std::string& text) {
  try {
    return form.parse(text);
  } catch (const InputError& error) {
    throw InputError(option + ": " + error.what());
  }
}

inline std::int64_t parse_integer_option(const std::string& option, SettingKind kind,
                                         Range<double> range, const std::string& text) {
  const Setting form{.kind = kind, .minimum = range.minimum, .maximum = range.maximum};
  return std::get<std::int64_t>(parse_option(option, form, text));
}

}  // namespace pollab
