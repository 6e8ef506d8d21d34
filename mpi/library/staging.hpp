// The engine moves plain bytes. Data that has gaps passes through a packed copy, at a price.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/mpi/library/datatype.hpp"

namespace pollab::mpi {

/// Items in a program's memory. The address is an integer, since MPI_BOTTOM is a null pointer.
struct Data {
  std::uintptr_t address = 0;
  std::size_t count = 0;
  const Datatype* type = nullptr;

  [[nodiscard]] std::size_t packed_bytes() const { return count * type->size(); }
  [[nodiscard]] bool is_contiguous() const { return type->is_contiguous(count); }
  /// The memory itself, if it is contiguous.
  [[nodiscard]] Bytes memory() const {
    const auto offset = static_cast<std::uintptr_t>(type->true_bounds().lower);
    return {reinterpret_cast<std::byte*>(address + offset), packed_bytes()};
  }
  void pack(Endpoint& endpoint, Bytes packed) const;
  void unpack(Endpoint& endpoint, ConstBytes packed) const;
};

/// The packed copies that one operation needs. For contiguous data it holds nothing.
class Staging {
 public:
  ConstBytes input(Endpoint& endpoint, const Data& data) {
    // Passing a copy, here and below, lets the caller's own stay in registers.
    return data.is_contiguous() ? data.memory() : copy_of(endpoint, Data{data});
  }
  Bytes output(Endpoint& endpoint, const Data& data) {
    return data.is_contiguous() ? data.memory() : add(endpoint, Data{data}, true);
  }
  Bytes input_and_output(Endpoint& endpoint, const Data& data);
  /// A copy even of contiguous data, for a call that overwrites its own input.
  ConstBytes copy_of(Endpoint& endpoint, const Data& data);

  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  /// Unpacks the outputs, each as far as `received_bytes`, and frees the copies.
  void finish(Endpoint& endpoint,
              std::size_t received_bytes = std::numeric_limits<std::size_t>::max()) {
    if (!empty()) deliver(endpoint, received_bytes);
  }

 private:
  struct Piece {
    Data data;
    /// Set for an output. The program may free its datatype meanwhile.
    SharedDatatype output_type;
    ScratchBlock block;
    std::size_t size = 0;
  };

  Bytes add(Endpoint& endpoint, const Data& data, bool is_output);
  void deliver(Endpoint& endpoint, std::size_t received_bytes);

  std::vector<Piece> pieces_;
};

}  // namespace pollab::mpi
