// The MPI library that the recorded program uses. The recorder is built without any mpi.h, and
// learns when it runs which of the two binary interfaces it has before it: Open MPI's or MPICH's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace pollab::record {

/// Every argument of the functions that are recorded travels in one of these.
using Word = std::uintptr_t;
/// A pointer in Open MPI, and an int in MPICH.
enum class Handle : Word {};

/// The library's own function, which the recorder's of the same name hides. Null if there is none.
[[nodiscard]] void* find_in_library(const char* symbol);

/// The layout of items in memory.
struct Items {
  std::int64_t bytes = 0;
  std::int64_t item_bytes = 0;
  std::int64_t first_byte = 0;
  bool has_holes = false;
};

struct SiteMpi {
  bool is_open_mpi = false;
  Handle world{};
  Handle self{};
  Handle no_comm{};
  int any_source = 0;
  int proc_null = 0;
  Word in_place = 0;
  Word status_ignore = 0;
  std::size_t status_bytes = 0;
  /// The tag follows it.
  std::size_t source_in_status = 0;

  static constexpr int any_tag = -1;
  /// Room for a status of either library.
  struct Status {
    std::uint64_t words[3];
  };

  /// Nothing if the interface is neither. MPI must have been initialized.
  [[nodiscard]] static std::optional<SiteMpi> identify();

  [[nodiscard]] Handle handle(Word word) const {
    return Handle{is_open_mpi ? word : static_cast<std::uint32_t>(word)};
  }
  [[nodiscard]] Handle handle_at(const void* handles, std::size_t index = 0) const {
    const char* place = static_cast<const char*>(handles) + index * handle_bytes();
    return Handle{is_open_mpi ? load<Word>(place) : load<std::uint32_t>(place)};
  }
  [[nodiscard]] std::size_t handle_bytes() const {
    return is_open_mpi ? sizeof(Word) : sizeof(int);
  }
  [[nodiscard]] Word status_at(Word statuses, std::size_t index) const {
    return statuses + index * status_bytes;
  }
  [[nodiscard]] int source_of(Word status) const {
    return load<int>(reinterpret_cast<const char*>(status) + source_in_status);
  }
  [[nodiscard]] int tag_of(Word status) const {
    return load<int>(reinterpret_cast<const char*>(status) + source_in_status + sizeof(int));
  }
  [[nodiscard]] static Items items(std::int64_t count, Handle type);

  template <class Value>
  [[nodiscard]] static Value load(const char* place) {
    Value value{};
    std::memcpy(&value, place, sizeof value);
    return value;
  }
};

/// One of the library's functions, for the recorder's own use.
class Query {
 public:
  explicit Query(const char* symbol) : function_(find_in_library(symbol)) {}

  template <class... Arguments>
  int operator()(Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(function_)(arguments...);
  }
  /// For one that takes a handle and fills in an int.
  template <class Subject>
  [[nodiscard]] int of(Subject subject) const {
    int answer = 0;
    (*this)(subject, &answer);
    return answer;
  }

 private:
  void* function_;
};

}  // namespace pollab::record
