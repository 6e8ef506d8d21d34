// The requests that a recorded rank has under way, by the handles that the program knows them by.
#pragma once

#include <tsl/robin_map.h>

#include <boost/container/small_vector.hpp>
#include <vector>

#include "pollab/mpi/record/site_mpi.hpp"
#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::record {

/// Pointers have their low bits in common.
struct HandleHash {
  std::size_t operator()(Handle handle) const {
    return static_cast<std::size_t>(static_cast<std::uint64_t>(handle) * 0x9e3779b97f4a7c15 >> 32);
  }
};

template <class Value>
using ByHandle = tsl::robin_map<Handle, Value, HandleHash>;

class Requests {
 public:
  struct Active {
    Handle handle{};
    /// Where the library has put the handle.
    Word variable = 0;
    bool is_wildcard = false;
    bool is_being_cancelled = false;
    /// The number of the send that shares this receive's handle, after MPI_Isendrecv, or 0.
    std::int32_t send_half = 0;
    std::uint64_t last_search = 0;

    [[nodiscard]] bool needs_status() const { return is_wildcard || is_being_cancelled; }
  };

  /// Returns its number.
  std::int32_t add(const Active& request);
  void remove(std::int32_t number);
  [[nodiscard]] Active& at(std::int32_t number) { return trace::entry_of(active_, number); }

  /// Until the next call, `find` gives no request twice.
  void begin_search() { ++search_; }
  /// 0 if the handle is null, inactive or not known.
  [[nodiscard]] std::int32_t find(Handle handle, Word variable);

  /// Requests and claimed messages share these.
  trace::Numbers numbers;

 private:
  std::vector<Active> active_;
  /// Both libraries have one handle for all sends that were complete at once.
  ByHandle<boost::container::small_vector<std::int32_t, 2>> by_handle_;
  std::uint64_t search_ = 0;
  std::size_t last_found_at_ = 0;
};

}  // namespace pollab::record
