// What the programs of a check have exercised, so that a pass can be weighed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pollab::check {

/// If no message went this way, a pass says nothing about polling.
inline constexpr std::string_view ring_messages_item = "by ring";

class Coverage {
 public:
  struct Item {
    std::string name;
    std::uint64_t count = 0;
  };
  struct Group {
    std::string name;
    std::vector<Item> items;
  };

  /// Groups and items keep the order in which they were first named.
  void add(std::string_view group, std::string_view item, std::uint64_t count) {
    entry(entry(groups_, group).items, item).count += count;
  }
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] std::uint64_t count(std::string_view name) const {
    std::uint64_t total = 0;
    for (const Group& group : groups_) {
      for (const Item& item : group.items) total += item.name == name ? item.count : 0;
    }
    return total;
  }

 private:
  template <class Entry>
  static Entry& entry(std::vector<Entry>& entries, std::string_view name) {
    const auto found = std::find_if(entries.begin(), entries.end(),
                                    [&](const Entry& other) { return other.name == name; });
    return found != entries.end() ? *found : entries.emplace_back(Entry{std::string(name)});
  }

  std::vector<Group> groups_;
};

}  // namespace pollab::check
