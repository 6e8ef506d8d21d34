#include "pollab/mpi/library/send_buffer.hpp"

#include <algorithm>
#include <utility>

#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {

void SendBuffer::attach(Bytes memory) {
  if (memory_) fail(MPI_ERR_BUFFER, "a buffer is already attached");
  memory_ = memory;
}

Bytes SendBuffer::detach(Endpoint& endpoint) {
  for (const Parcel& parcel : parcels_) endpoint.wait_all({&parcel.request, 1});
  drop_finished(endpoint);
  if (memory_) endpoint.forget_memory(*memory_);
  return std::exchange(memory_, std::nullopt).value_or(Bytes{});
}

Request SendBuffer::send(Endpoint& endpoint, const Data& data, Envelope to) {
  if (!memory_) fail(MPI_ERR_BUFFER, "a buffered send needs MPI_Buffer_attach first");
  const std::size_t bytes = data.packed_bytes();
  drop_finished(endpoint);
  Parcel* parcel = place(bytes);
  // A pass stops at its first packet, and each parcel may be a few packets short of its end.
  for (std::size_t passes = 4 * parcels_.size(); parcel == nullptr && passes > 0; --passes) {
    endpoint.progress();
    drop_finished(endpoint);
    parcel = place(bytes);
  }
  if (parcel == nullptr) {
    fail(MPI_ERR_BUFFER, "the attached buffer of {} bytes has no room for {} more", memory_->size(),
         bytes);
  }
  const Bytes copy = memory_->subspan(parcel->offset, bytes);
  data.pack(endpoint, copy);
  parcel->request = endpoint.isend(copy, to);
  return parcel->request;
}

void SendBuffer::hand_over(Endpoint& endpoint, Request request) {
  const auto parcel = std::ranges::find(parcels_, request, &Parcel::request);
  if (parcel != parcels_.end()) {
    parcel->handed_over = true;
  } else {
    endpoint.detach(request);
  }
}

SendBuffer::Parcel* SendBuffer::place(std::size_t bytes) {
  std::size_t offset = 0;
  auto next = parcels_.begin();
  for (; next != parcels_.end() && next->offset - offset < bytes; ++next)
    offset = next->offset + next->bytes;
  if (memory_->size() - offset < bytes) return nullptr;
  return &*parcels_.insert(next, {offset, bytes});
}

void SendBuffer::drop_finished(Endpoint& endpoint) {
  std::erase_if(parcels_, [&](const Parcel& parcel) {
    if (!endpoint.status(parcel.request)) return false;
    if (parcel.handed_over) endpoint.release(parcel.request);
    return true;
  });
}

}  // namespace pollab::mpi
