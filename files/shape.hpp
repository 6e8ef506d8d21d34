// The parsers of TOML and JSON recurse once for each level, and search a list for each key. So text
// is held to `max_nesting` and `max_members` before either sees it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace pollab {

struct ShapeFault {
  std::size_t line = 0;
  std::string cause;
};

/// Takes TOML or JSON. Whether it is valid is left to the parser.
[[nodiscard]] std::optional<ShapeFault> find_shape_fault(std::string_view text);

/// Throws the fault as an InputError, with file and line.
void check_shape(std::string_view text, const std::string& file_name);

}  // namespace pollab
