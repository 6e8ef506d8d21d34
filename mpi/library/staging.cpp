#include "pollab/mpi/library/staging.hpp"

#include <algorithm>

namespace pollab::mpi {

void Data::pack(Endpoint& endpoint, Bytes packed) const {
  endpoint.charge(Work::copy, packed.size());
  type->pack(address, count, packed);
}

void Data::unpack(Endpoint& endpoint, ConstBytes packed) const {
  endpoint.charge(Work::copy, packed.size());
  type->unpack(packed, address, count);
}

Bytes Staging::input_and_output(Endpoint& endpoint, const Data& data) {
  const Bytes bytes = output(endpoint, data);
  if (!data.is_contiguous()) data.pack(endpoint, bytes);
  return bytes;
}

ConstBytes Staging::copy_of(Endpoint& endpoint, const Data& data) {
  const Bytes bytes = add(endpoint, data, false);
  data.pack(endpoint, bytes);
  return bytes;
}

Bytes Staging::add(Endpoint& endpoint, const Data& data, bool is_output) {
  const std::size_t size = data.packed_bytes();
  pieces_.push_back(
      {data, is_output ? data.type->shared_from_this() : nullptr, endpoint.borrow(size), size});
  return {pieces_.back().block.memory.get(), size};
}

void Staging::deliver(Endpoint& endpoint, std::size_t received_bytes) {
  for (Piece& piece : pieces_) {
    const ConstBytes packed{piece.block.memory.get(), piece.size};
    if (piece.output_type)
      piece.data.unpack(endpoint, packed.first(std::min(piece.size, received_bytes)));
    endpoint.give_back(std::move(piece.block));
  }
  pieces_.clear();
}

}  // namespace pollab::mpi
