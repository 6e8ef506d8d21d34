#include "pollab/mpi/library/error.hpp"

#include <algorithm>

namespace pollab::mpi {

std::string_view describe_error(int code) {
  static constexpr std::pair<int, std::string_view> classes[] = {
      {MPI_SUCCESS, "MPI_SUCCESS: no error"},
      {MPI_ERR_BUFFER, "MPI_ERR_BUFFER: invalid buffer"},
      {MPI_ERR_COUNT, "MPI_ERR_COUNT: invalid count"},
      {MPI_ERR_TYPE, "MPI_ERR_TYPE: invalid datatype"},
      {MPI_ERR_TAG, "MPI_ERR_TAG: invalid tag"},
      {MPI_ERR_COMM, "MPI_ERR_COMM: invalid communicator"},
      {MPI_ERR_RANK, "MPI_ERR_RANK: invalid rank"},
      {MPI_ERR_ROOT, "MPI_ERR_ROOT: invalid root"},
      {MPI_ERR_GROUP, "MPI_ERR_GROUP: invalid group"},
      {MPI_ERR_OP, "MPI_ERR_OP: invalid reduction"},
      {MPI_ERR_TOPOLOGY, "MPI_ERR_TOPOLOGY: invalid topology"},
      {MPI_ERR_DIMS, "MPI_ERR_DIMS: invalid dimensions"},
      {MPI_ERR_ARG, "MPI_ERR_ARG: invalid argument"},
      {MPI_ERR_UNKNOWN, "MPI_ERR_UNKNOWN: unknown error"},
      {MPI_ERR_TRUNCATE, "MPI_ERR_TRUNCATE: message truncated"},
      {MPI_ERR_OTHER, "MPI_ERR_OTHER: other error"},
      {MPI_ERR_INTERN, "MPI_ERR_INTERN: internal error"},
      {MPI_ERR_IN_STATUS, "MPI_ERR_IN_STATUS: the statuses hold the errors"},
      {MPI_ERR_PENDING, "MPI_ERR_PENDING: request still pending"},
      {MPI_ERR_REQUEST, "MPI_ERR_REQUEST: invalid request"},
      {MPI_ERR_INFO, "MPI_ERR_INFO: invalid info object"},
      {MPI_ERR_INFO_KEY, "MPI_ERR_INFO_KEY: invalid info key"},
      {MPI_ERR_INFO_VALUE, "MPI_ERR_INFO_VALUE: invalid info value"},
      {MPI_ERR_INFO_NOKEY, "MPI_ERR_INFO_NOKEY: no such info key"},
      {MPI_ERR_NO_MEM, "MPI_ERR_NO_MEM: out of memory"},
      {MPI_ERR_UNSUPPORTED_OPERATION, "MPI_ERR_UNSUPPORTED_OPERATION: not implemented"},
      {MPI_ERR_WIN, "MPI_ERR_WIN: invalid window"},
      {MPI_ERR_KEYVAL, "MPI_ERR_KEYVAL: invalid attribute key"},
  };
  for (const auto& [error_class, text] : classes) {
    if (error_class == code) return text;
  }
  return {};
}

int copy_text(std::string_view text, char* out, std::size_t capacity) {
  const std::size_t length = text.copy(&required(out), capacity - 1);
  out[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace pollab::mpi
