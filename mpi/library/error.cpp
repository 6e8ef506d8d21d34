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
      {MPI_ERR_ACCESS, "MPI_ERR_ACCESS: permission denied"},
      {MPI_ERR_AMODE, "MPI_ERR_AMODE: invalid mode of access"},
      {MPI_ERR_BAD_FILE, "MPI_ERR_BAD_FILE: invalid file name"},
      {MPI_ERR_CONVERSION, "MPI_ERR_CONVERSION: data could not be converted"},
      {MPI_ERR_DUP_DATAREP, "MPI_ERR_DUP_DATAREP: the data representation exists already"},
      {MPI_ERR_FILE_EXISTS, "MPI_ERR_FILE_EXISTS: the file exists"},
      {MPI_ERR_FILE_IN_USE, "MPI_ERR_FILE_IN_USE: the file is in use"},
      {MPI_ERR_FILE, "MPI_ERR_FILE: invalid file handle"},
      {MPI_ERR_IO, "MPI_ERR_IO: input or output failed"},
      {MPI_ERR_NAME, "MPI_ERR_NAME: unknown service name"},
      {MPI_ERR_NOT_SAME, "MPI_ERR_NOT_SAME: the ranks' arguments differ"},
      {MPI_ERR_NO_SPACE, "MPI_ERR_NO_SPACE: no space is left"},
      {MPI_ERR_NO_SUCH_FILE, "MPI_ERR_NO_SUCH_FILE: no such file"},
      {MPI_ERR_PORT, "MPI_ERR_PORT: invalid port"},
      {MPI_ERR_QUOTA, "MPI_ERR_QUOTA: over quota"},
      {MPI_ERR_READ_ONLY, "MPI_ERR_READ_ONLY: the file is read-only"},
      {MPI_ERR_SERVICE, "MPI_ERR_SERVICE: invalid service name"},
      {MPI_ERR_SPAWN, "MPI_ERR_SPAWN: processes could not be created"},
      {MPI_ERR_UNSUPPORTED_DATAREP, "MPI_ERR_UNSUPPORTED_DATAREP: unsupported data representation"},
      {MPI_ERR_BASE, "MPI_ERR_BASE: invalid base address"},
      {MPI_ERR_LOCKTYPE, "MPI_ERR_LOCKTYPE: invalid kind of lock"},
      {MPI_ERR_RMA_CONFLICT, "MPI_ERR_RMA_CONFLICT: conflicting accesses to a window"},
      {MPI_ERR_RMA_SYNC, "MPI_ERR_RMA_SYNC: wrong synchronization of a window"},
      {MPI_ERR_SIZE, "MPI_ERR_SIZE: invalid size"},
      {MPI_ERR_DISP, "MPI_ERR_DISP: invalid displacement"},
      {MPI_ERR_ASSERT, "MPI_ERR_ASSERT: invalid assertion"},
      {MPI_ERR_RMA_RANGE, "MPI_ERR_RMA_RANGE: outside the window"},
      {MPI_ERR_RMA_ATTACH, "MPI_ERR_RMA_ATTACH: memory cannot be attached"},
      {MPI_ERR_RMA_SHARED, "MPI_ERR_RMA_SHARED: memory cannot be shared"},
      {MPI_ERR_RMA_FLAVOR, "MPI_ERR_RMA_FLAVOR: wrong kind of window"},
      {MPI_T_ERR_MEMORY, "MPI_T_ERR_MEMORY: out of memory"},
      {MPI_T_ERR_NOT_INITIALIZED,
       "MPI_T_ERR_NOT_INITIALIZED: MPI_T_init_thread has not been called"},
      {MPI_T_ERR_CANNOT_INIT, "MPI_T_ERR_CANNOT_INIT: the interface cannot be started"},
      {MPI_T_ERR_INVALID_INDEX, "MPI_T_ERR_INVALID_INDEX: invalid index"},
      {MPI_T_ERR_INVALID_ITEM, "MPI_T_ERR_INVALID_ITEM: invalid item"},
      {MPI_T_ERR_INVALID_HANDLE, "MPI_T_ERR_INVALID_HANDLE: invalid handle"},
      {MPI_T_ERR_OUT_OF_HANDLES, "MPI_T_ERR_OUT_OF_HANDLES: no handle is left"},
      {MPI_T_ERR_OUT_OF_SESSIONS, "MPI_T_ERR_OUT_OF_SESSIONS: no session is left"},
      {MPI_T_ERR_INVALID_SESSION, "MPI_T_ERR_INVALID_SESSION: invalid session"},
      {MPI_T_ERR_CVAR_SET_NOT_NOW, "MPI_T_ERR_CVAR_SET_NOT_NOW: the variable cannot be set now"},
      {MPI_T_ERR_CVAR_SET_NEVER, "MPI_T_ERR_CVAR_SET_NEVER: the variable cannot be set"},
      {MPI_T_ERR_PVAR_NO_STARTSTOP,
       "MPI_T_ERR_PVAR_NO_STARTSTOP: the variable cannot be started or stopped"},
      {MPI_T_ERR_PVAR_NO_WRITE, "MPI_T_ERR_PVAR_NO_WRITE: the variable cannot be written"},
      {MPI_T_ERR_PVAR_NO_ATOMIC,
       "MPI_T_ERR_PVAR_NO_ATOMIC: the variable cannot be read and reset at once"},
      {MPI_T_ERR_INVALID_NAME, "MPI_T_ERR_INVALID_NAME: unknown name"},
      {MPI_T_ERR_INVALID, "MPI_T_ERR_INVALID: invalid use"},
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
