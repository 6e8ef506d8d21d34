// One line of a time-independent trace, as SMPI writes and replays them from SimGrid 3.20 on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "pollab/mpi/replay/prepare/rank_lines.hpp"

namespace pollab::trace {

/// Its functions throw InputError. Arguments count from 0.
class Action {
 public:
  /// A request is named by its source, its destination and its tag.
  using RequestKey = std::array<std::int32_t, 3>;

  Action(const Place& its_place, RankLines::Words words, std::int32_t ranks,
         std::int64_t default_item_bytes);

  [[nodiscard]] std::size_t arguments() const { return words_.size() - 1; }
  void expect(std::size_t least, std::size_t most, const std::string& form) const;
  [[nodiscard]] double amount(std::size_t argument) const;
  /// A rank or a tag. One that is negative gives `otherwise`.
  [[nodiscard]] std::int32_t number(std::size_t argument, std::int32_t otherwise) const;
  [[nodiscard]] std::int64_t bytes(std::size_t count_argument, std::size_t type_argument) const;

  /// Nothing unless it is a send or a receive, blocking or not.
  [[nodiscard]] std::optional<Event> message() const;
  [[nodiscard]] bool starts_request() const { return name.starts_with('i'); }
  [[nodiscard]] RequestKey key_of(const Event& message) const;
  /// Of a wait or a test.
  [[nodiscard]] RequestKey named_key() const;

  struct Collective {
    Event event{Kind::collective};
    double flops = 0;
  };
  [[nodiscard]] std::optional<Collective> collective() const;

  const Place& place;
  /// In lower case.
  const std::string name;

 private:
  [[nodiscard]] std::int64_t item_bytes(std::size_t type_argument) const;
  [[nodiscard]] std::int32_t root(std::size_t argument) const;
  void add_blocks(Event& event, std::size_t first_argument, std::size_t type_argument) const;
  void read_regular(Collective& call) const;
  void read_irregular(Collective& call) const;

  RankLines::Words words_;
  std::size_t ranks_;
  std::int64_t default_item_bytes_;
};

}  // namespace pollab::trace
