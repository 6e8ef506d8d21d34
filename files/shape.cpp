#include "pollab/files/shape.hpp"

#include <algorithm>
#include <vector>

#include "pollab/engine/errors.hpp"
#include "pollab/files/input.hpp"

namespace pollab {
namespace {

/// Where the string that opens at `start` closes. JSON's strings are one of TOML's four kinds.
std::size_t last_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const bool is_long = text.substr(start, 3) == std::string(3, quote);
  const std::string_view delimiter = text.substr(start, is_long ? 3 : 1);
  for (std::size_t at = start + delimiter.size(); at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text.substr(at).starts_with(delimiter)) {
      // A long string's own quotes may stand just before the closing three.
      return is_long ? std::min(text.find_first_not_of(quote, at), text.size()) - 1 : at;
    }
  }
  return text.size();
}

/// Follows the punctuation that stands outside strings and comments.
class ShapeCounter {
 public:
  /// Returns the limit that this mark breaks, if any.
  std::optional<std::string> count(char mark) {
    if (mark == '.' && ++dots_ >= max_nesting)
      return "a key may have at most " + std::to_string(max_nesting) + " dotted parts";
    if (mark == '\n' || mark == '=' || mark == ',') dots_ = 0;

    if (mark == '[' || mark == '{') members_.push_back(0);
    if ((mark == ']' || mark == '}') && members_.size() > 1) members_.pop_back();
    if (members_.size() > 1 + max_nesting)
      return "brackets may be nested at most " + std::to_string(max_nesting) + " deep";

    if (mark == '=' && ++keys_ > max_members)
      return "a file may have at most " + std::to_string(max_members) + " keys";
    if (mark == ':' && members_.size() > 1 && ++members_.back() > max_members)
      return "an object may have at most " + std::to_string(max_members) + " members";
    return std::nullopt;
  }

 private:
  std::size_t dots_ = 0;
  std::size_t keys_ = 0;
  /// One count for the outside, and one for each open bracket.
  std::vector<std::size_t> members_{0};
};

}  // namespace

std::optional<ShapeFault> find_shape_fault(std::string_view text) {
  ShapeCounter counter;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = last_of_string(text, at);
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (const std::optional<std::string> cause = counter.count(text[at])) {
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      return ShapeFault{static_cast<std::size_t>(line), *cause};
    }
  }
  return std::nullopt;
}

void check_shape(std::string_view text, const std::string& file_name) {
  if (const std::optional<ShapeFault> fault = find_shape_fault(text)) {
    throw InputError(file_name + ':' + std::to_string(fault->line) + ": " + fault->cause +
                     "; is this the right file?");
  }
}

}  // namespace pollab
