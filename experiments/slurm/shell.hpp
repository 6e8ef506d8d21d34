// Words that a shell must take as they are.
#pragma once

#include <string>
#include <vector>

namespace pollab {

[[nodiscard]] std::string shell_word(const std::string& text);
[[nodiscard]] std::string shell_line(const std::vector<std::string>& words);

}  // namespace pollab
