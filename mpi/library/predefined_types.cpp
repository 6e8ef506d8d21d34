#include <algorithm>
#include <bit>
#include <complex>

#include "pollab/mpi/library/datatype.hpp"

namespace pollab::mpi {
namespace {

using TypeTable = std::array<PredefinedType, 256>;

struct Opaque {};

template <std::integral T>
constexpr Scalar integer_scalar() {
  constexpr Scalar narrowest = std::is_signed_v<T> ? Scalar::int8 : Scalar::uint8;
  return static_cast<Scalar>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, bool>) return Scalar::boolean;
  if constexpr (std::is_integral_v<T>) return integer_scalar<T>();
  if constexpr (std::is_same_v<T, std::byte>) return Scalar::byte;
  if constexpr (std::is_same_v<T, float>) return Scalar::real32;
  if constexpr (std::is_same_v<T, double>) return Scalar::real64;
  if constexpr (std::is_same_v<T, long double>) return Scalar::long_real;
  if constexpr (std::is_same_v<T, std::complex<float>>) return Scalar::complex32;
  if constexpr (std::is_same_v<T, std::complex<double>>) return Scalar::complex64;
  if constexpr (std::is_same_v<T, std::complex<long double>>) return Scalar::long_complex;
  if constexpr (std::is_same_v<T, Real128>) return Scalar::real128;
  if constexpr (std::is_same_v<T, std::complex<Real128>>) return Scalar::complex128;
  return Scalar::none;
}

template <class T>
void add_basic(TypeTable& table, MPI_Datatype handle, std::string_view name) {
  table[predefined_index(handle)] = {handle, scalar_of<T>(), name,
                                     Datatype::basic(handle, sizeof(T), alignof(T)), sizeof(T)};
}

void add_pair(TypeTable& table, PredefinedType pair, MPI_Datatype value_handle,
              MPI_Datatype index_handle = MPI_INT) {
  const SharedDatatype& value = table[predefined_index(value_handle)].layout;
  const SharedDatatype& index = table[predefined_index(index_handle)].layout;
  const MPI_Aint index_offset = std::max(value->extent(), index->extent());
  pair.layout = Datatype::pair(pair.handle, {{value}, {index, 1, index_offset}});
  table[predefined_index(pair.handle)] = pair;
}

void add_marker(TypeTable& table, MPI_Datatype handle, std::string_view name) {
  table[predefined_index(handle)] = {handle, Scalar::none, name, Datatype::marker(handle)};
}

TypeTable make_predefined_types() {
  TypeTable table;
  add_basic<char>(table, MPI_CHAR, "MPI_CHAR");
  add_basic<signed char>(table, MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR");
  add_basic<unsigned char>(table, MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR");
  add_basic<std::byte>(table, MPI_BYTE, "MPI_BYTE");
  add_basic<wchar_t>(table, MPI_WCHAR, "MPI_WCHAR");
  add_basic<short>(table, MPI_SHORT, "MPI_SHORT");
  add_basic<unsigned short>(table, MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT");
  add_basic<int>(table, MPI_INT, "MPI_INT");
  add_basic<unsigned>(table, MPI_UNSIGNED, "MPI_UNSIGNED");
  add_basic<long>(table, MPI_LONG, "MPI_LONG");
  add_basic<unsigned long>(table, MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG");
  add_basic<long long>(table, MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT");
  add_basic<unsigned long long>(table, MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG");
  add_basic<float>(table, MPI_FLOAT, "MPI_FLOAT");
  add_basic<double>(table, MPI_DOUBLE, "MPI_DOUBLE");
  add_basic<long double>(table, MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE");
  add_basic<Opaque>(table, MPI_PACKED, "MPI_PACKED");
  add_basic<std::int8_t>(table, MPI_INT8_T, "MPI_INT8_T");
  add_basic<std::int16_t>(table, MPI_INT16_T, "MPI_INT16_T");
  add_basic<std::int32_t>(table, MPI_INT32_T, "MPI_INT32_T");
  add_basic<std::int64_t>(table, MPI_INT64_T, "MPI_INT64_T");
  add_basic<std::uint8_t>(table, MPI_UINT8_T, "MPI_UINT8_T");
  add_basic<std::uint16_t>(table, MPI_UINT16_T, "MPI_UINT16_T");
  add_basic<std::uint32_t>(table, MPI_UINT32_T, "MPI_UINT32_T");
  add_basic<std::uint64_t>(table, MPI_UINT64_T, "MPI_UINT64_T");
  add_basic<bool>(table, MPI_C_BOOL, "MPI_C_BOOL");
  add_basic<std::complex<float>>(table, MPI_C_FLOAT_COMPLEX, "MPI_C_FLOAT_COMPLEX");
  add_basic<std::complex<double>>(table, MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX");
  add_basic<std::complex<long double>>(table, MPI_C_LONG_DOUBLE_COMPLEX,
                                       "MPI_C_LONG_DOUBLE_COMPLEX");
  add_basic<MPI_Aint>(table, MPI_AINT, "MPI_AINT");
  add_basic<MPI_Offset>(table, MPI_OFFSET, "MPI_OFFSET");
  add_basic<MPI_Count>(table, MPI_COUNT, "MPI_COUNT");
  add_basic<bool>(table, MPI_CXX_BOOL, "MPI_CXX_BOOL");
  add_basic<std::complex<float>>(table, MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX");
  add_basic<std::complex<double>>(table, MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX");
  add_basic<std::complex<long double>>(table, MPI_CXX_LONG_DOUBLE_COMPLEX,
                                       "MPI_CXX_LONG_DOUBLE_COMPLEX");
  add_basic<char>(table, MPI_CHARACTER, "MPI_CHARACTER");
  add_basic<int>(table, MPI_INTEGER, "MPI_INTEGER");
  add_basic<float>(table, MPI_REAL, "MPI_REAL");
  add_basic<int>(table, MPI_LOGICAL, "MPI_LOGICAL");
  add_basic<std::complex<float>>(table, MPI_COMPLEX, "MPI_COMPLEX");
  add_basic<double>(table, MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION");
  add_basic<std::complex<double>>(table, MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX");
  add_basic<float>(table, MPI_REAL4, "MPI_REAL4");
  add_basic<double>(table, MPI_REAL8, "MPI_REAL8");
  add_basic<Real128>(table, MPI_REAL16, "MPI_REAL16");
  add_basic<std::complex<float>>(table, MPI_COMPLEX8, "MPI_COMPLEX8");
  add_basic<std::complex<double>>(table, MPI_COMPLEX16, "MPI_COMPLEX16");
  add_basic<std::complex<Real128>>(table, MPI_COMPLEX32, "MPI_COMPLEX32");
  add_basic<std::int8_t>(table, MPI_INTEGER1, "MPI_INTEGER1");
  add_basic<std::int16_t>(table, MPI_INTEGER2, "MPI_INTEGER2");
  add_basic<std::int32_t>(table, MPI_INTEGER4, "MPI_INTEGER4");
  add_basic<std::int64_t>(table, MPI_INTEGER8, "MPI_INTEGER8");
  add_pair(table, {MPI_FLOAT_INT, Scalar::float_int, "MPI_FLOAT_INT"}, MPI_FLOAT);
  add_pair(table, {MPI_DOUBLE_INT, Scalar::double_int, "MPI_DOUBLE_INT"}, MPI_DOUBLE);
  add_pair(table, {MPI_LONG_INT, Scalar::long_int, "MPI_LONG_INT"}, MPI_LONG);
  add_pair(table, {MPI_SHORT_INT, Scalar::short_int, "MPI_SHORT_INT"}, MPI_SHORT);
  add_pair(table, {MPI_2INT, Scalar::int_int, "MPI_2INT"}, MPI_INT);
  add_pair(table, {MPI_LONG_DOUBLE_INT, Scalar::long_double_int, "MPI_LONG_DOUBLE_INT"},
           MPI_LONG_DOUBLE);
  add_pair(table, {MPI_2INTEGER, Scalar::int_int, "MPI_2INTEGER"}, MPI_INTEGER, MPI_INTEGER);
  add_pair(table, {MPI_2REAL, Scalar::float_float, "MPI_2REAL"}, MPI_REAL, MPI_REAL);
  add_pair(table, {MPI_2DOUBLE_PRECISION, Scalar::double_double, "MPI_2DOUBLE_PRECISION"},
           MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION);
  add_marker(table, MPI_LB, "MPI_LB");
  add_marker(table, MPI_UB, "MPI_UB");
  return table;
}

}  // namespace

const TypeTable predefined_types = make_predefined_types();

}  // namespace pollab::mpi
