// What a platform file sets to no effect, gathered into one note for each reason.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pollab::sim {

class Omissions {
 public:
  /// `reason` completes "ignored, because".
  void add(std::string_view reason, const std::string& name, std::size_t line);
  [[nodiscard]] std::vector<std::string> notes(const std::string& file_name) const;

 private:
  struct Mention {
    std::string name;
    std::size_t first_line = 0;
    std::size_t count = 0;
  };
  struct Group {
    std::string reason;
    std::vector<Mention> mentions;
    std::size_t unnamed = 0;
  };

  std::vector<Group> groups_;
};

}  // namespace pollab::sim
