// Reading and setting a status.
#include <cstring>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {
namespace {

template <class Status>
Status& given(Status* status) {
  if (is_ignored(status)) fail(MPI_ERR_ARG, "this function needs a status");
  return *status;
}

void set_elements(const Process& process, MPI_Status& status, MPI_Datatype type, MPI_Count count) {
  checked_count(count);
  set_outcome(status, process.type(type)->bytes_of(count), is_cancelled(status));
}

/// A status is the same five integers in each language.
template <class From, class To>
int convert_status(const From* from, To* to, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process&) {
    std::memcpy(&given(reinterpret_cast<MPI_Status*>(to)),
                &given(reinterpret_cast<const MPI_Status*>(from)), sizeof(MPI_Status));
  };
  return call_any_time(body, name);
}

}  // namespace

extern "C" {

int PMPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call_any_time([&](Process& process) {
    const auto size = static_cast<MPI_Count>(process.type(type)->size());
    required(count) = int_or_undefined(items_in(given(status), size));
  });
}

int PMPI_Get_elements(const MPI_Status* status, MPI_Datatype type, int* count) {
  return call([&](Process& process) {
    required(count) = int_or_undefined(process.type(type)->elements_in(bytes_in(given(status))));
  });
}

int PMPI_Get_elements_x(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  return call([&](Process& process) {
    required(count) = process.type(type)->elements_in(bytes_in(given(status)));
  });
}

int PMPI_Test_cancelled(const MPI_Status* status, int* flag) {
  return call([&](Process&) { required(flag) = is_cancelled(given(status)); });
}

int PMPI_Status_set_cancelled(MPI_Status* status, int flag) {
  return call([&](Process&) { set_outcome(given(status), bytes_in(given(status)), flag != 0); });
}

int PMPI_Status_set_elements(MPI_Status* status, MPI_Datatype type, int count) {
  return call([&](Process& process) { set_elements(process, given(status), type, count); });
}

int PMPI_Status_set_elements_x(MPI_Status* status, MPI_Datatype type, MPI_Count count) {
  return call([&](Process& process) { set_elements(process, given(status), type, count); });
}

int PMPI_Status_c2f(const MPI_Status* from, MPI_Fint* to) {
  return convert_status(from, to);
}

int PMPI_Status_f2c(const MPI_Fint* from, MPI_Status* to) {
  return convert_status(from, to);
}

int PMPI_Status_c2f08(const MPI_Status* from, MPI_F08_status* to) {
  return convert_status(from, to);
}

int PMPI_Status_f082c(const MPI_F08_status* from, MPI_Status* to) {
  return convert_status(from, to);
}

int PMPI_Status_f2f08(const MPI_Fint* from, MPI_F08_status* to) {
  return convert_status(from, to);
}

int PMPI_Status_f082f(const MPI_F08_status* from, MPI_Fint* to) {
  return convert_status(from, to);
}

}  // extern "C"
}  // namespace pollab::mpi
