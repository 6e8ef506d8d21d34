// MPI 4's forms with 64-bit counts. A binary that was built for them, such as mpi4py 4, makes all
// of its calls through them, however small the counts are.
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/tuple/size.hpp>
#include <tuple>

#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/narrowing.hpp"
#include "pollab/mpi/library/status.hpp"

namespace pollab::mpi {
namespace {

int large_item_count(const MPI_Status* status, MPI_Datatype type, MPI_Count* count) {
  const auto body = [&](Process& process) {
    if (is_ignored(status)) fail(MPI_ERR_ARG, "this function needs a status");
    required(count) = items_in(*status, static_cast<MPI_Count>(process.type(type)->size()));
  };
  return call_any_time(body, "PMPI_Get_count_c");
}

int large_pack_size(MPI_Count count, MPI_Datatype type, MPI_Comm comm, MPI_Count* size) {
  const auto body = [&](Process& process) {
    if (__builtin_mul_overflow(checked_count(count), process.type(type)->size(), &required(size)))
      fail(MPI_ERR_COUNT, "the size of {} items does not fit in an MPI_Count", count);
  };
  return call(comm, body, "PMPI_Pack_size_c");
}

// Every datatype is made by a constructor of MPI 3.1, and so has no large counts to tell.
int large_envelope(MPI_Datatype type, MPI_Count* integers, MPI_Count* addresses,
                   MPI_Count* large_counts, MPI_Count* types, int* combiner) {
  int numbers[3] = {};
  if (const int code = PMPI_Type_get_envelope(type, numbers, numbers + 1, numbers + 2, combiner))
    return code;
  const auto body = [&](Process&) {
    required(integers) = numbers[0];
    required(addresses) = numbers[1];
    required(large_counts) = 0;
    required(types) = numbers[2];
  };
  return call(body, "PMPI_Type_get_envelope_c");
}

int large_contents(MPI_Datatype type, int integer_capacity, int address_capacity,
                   MPI_Count /*large_count_capacity*/, int type_capacity, int* integers,
                   MPI_Aint* addresses, MPI_Count* /*large_counts*/, MPI_Datatype* types) {
  return PMPI_Type_get_contents(type, integer_capacity, address_capacity, type_capacity, integers,
                                addresses, types);
}

int large_operation(MPI_User_function* function, int commutative, MPI_Op* op) {
  const auto body = [&](Process& process) {
    required(op) = process.operations.add({.function = &required(function),
                                           .commutative = commutative != 0,
                                           .has_large_count = true});
  };
  return call(body, "PMPI_Op_create_c");
}

template <class... Parameters>
std::tuple<Parameters...> parameter_types(int (*)(Parameters...));

template <class Function, std::size_t place>
using ParameterOf =
    std::tuple_element_t<place, decltype(parameter_types(std::declval<Function*>()))>;

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define POLLAB_PARAMETER(unused, place, parameters) ParameterOf<int parameters, place> given##place
#define POLLAB_LARGE(name, served_by, parameters)                                                 \
  int PMPI_##name(BOOST_PP_ENUM(BOOST_PP_TUPLE_SIZE(parameters), POLLAB_PARAMETER, parameters)) { \
    return call_narrowed(served_by, "PMPI_" #name, #parameters,                                   \
                         BOOST_PP_ENUM_PARAMS(BOOST_PP_TUPLE_SIZE(parameters), given));           \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define POLLAB_TWINS(result, name, parameters)
#define POLLAB_UNSUPPORTED(result, name, parameters)
#define POLLAB_EXPORTED(symbol)
#include <mpi_functions.h>
#undef POLLAB_PARAMETER

}  // extern "C"
}  // namespace pollab::mpi
