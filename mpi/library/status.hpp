// MPI_Status, whose count and cancelled flag are laid out as the ABI has them.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace pollab::mpi {

inline MPI_Count bytes_in(const MPI_Status& status) {
  return MPI_Count{static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1} << 32 |
         static_cast<std::uint32_t>(status.count_lo);
}

inline bool is_cancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}

inline void set_outcome(MPI_Status& status, MPI_Count bytes, bool cancelled) {
  status.count_lo = static_cast<int>(bytes);
  status.count_hi_and_cancelled = static_cast<int>(bytes >> 32 << 1) | (cancelled ? 1 : 0);
}

/// Null counts too: other MPI libraries spell MPI_STATUS_IGNORE so, and programs rely on it.
inline bool is_ignored(const MPI_Status* status) {
  return status == MPI_STATUS_IGNORE || status == nullptr;
}

/// These two leave MPI_ERROR alone, as the standard asks.
inline void fill_status(MPI_Status& status, int source, int tag, std::size_t bytes,
                        bool cancelled = false) {
  status.MPI_SOURCE = source;
  status.MPI_TAG = tag;
  set_outcome(status, static_cast<MPI_Count>(bytes), cancelled);
}

inline void set_status(MPI_Status* status, int source, int tag, std::size_t bytes = 0,
                       bool cancelled = false) {
  if (!is_ignored(status)) fill_status(*status, source, tag, bytes, cancelled);
}

inline void set_empty_status(MPI_Status* status) {
  if (!is_ignored(status)) *status = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
}

/// MPI_UNDEFINED unless the message is a whole number of them.
inline MPI_Count items_in(const MPI_Status& status, MPI_Count item_bytes) {
  const MPI_Count bytes = bytes_in(status);
  if (item_bytes == 0) return bytes == 0 ? 0 : MPI_UNDEFINED;
  return bytes % item_bytes == 0 ? bytes / item_bytes : MPI_UNDEFINED;
}

}  // namespace pollab::mpi
