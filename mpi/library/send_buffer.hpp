// The memory that a program lends for buffered sends.
#pragma once

#include <optional>
#include <vector>

#include "pollab/mpi/library/staging.hpp"

namespace pollab::mpi {

class SendBuffer {
 public:
  void attach(Bytes memory);
  /// Waits for the messages in it. The result is empty if no buffer was attached.
  Bytes detach(Endpoint& endpoint);

  /// Copies the data and starts to send it. The caller may cancel the request until `hand_over`.
  Request send(Endpoint& endpoint, const Data& data, Envelope to);
  /// Leaves it to the buffer to release a request that `send` returned.
  void hand_over(Endpoint& endpoint, Request request);

 private:
  struct Parcel {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    Request request = nullptr;
    bool handed_over = false;
  };

  /// Adds a parcel in the first gap that is wide enough.
  Parcel* place(std::size_t bytes);
  void drop_finished(Endpoint& endpoint);

  std::optional<Bytes> memory_;
  /// In the order of their offsets.
  std::vector<Parcel> parcels_;
};

}  // namespace pollab::mpi
