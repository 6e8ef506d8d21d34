#include "pollab/mpi/library/external32.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace pollab::mpi::external32 {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A basic type is one number, or two if it is complex.
struct Numbers {
  explicit Numbers(const Datatype& basic) {
    const MPI_Datatype handle = basic.element();
    const Scalar scalar = find_predefined(handle)->scalar;
    count = scalar >= Scalar::complex32 && scalar <= Scalar::complex128 ? 2 : 1;
    native_bytes = portable_bytes = basic.size() / count;
    is_signed = handle == MPI_LONG;
    is_long_real = scalar == Scalar::long_real || scalar == Scalar::long_complex;
    if (handle == MPI_LONG || handle == MPI_UNSIGNED_LONG) portable_bytes = 4;
    if (handle == MPI_WCHAR) portable_bytes = 2;
  }

  std::size_t count;
  std::size_t native_bytes;
  std::size_t portable_bytes;
  bool is_signed;
  bool is_long_real;
};

template <class From, class To>
void convert_real(std::byte* number) {
  From from;
  std::memcpy(&from, number, sizeof from);
  const auto to = static_cast<To>(from);
  std::memcpy(number, &to, sizeof to);
}

void encode_number(const Numbers& kind, const std::byte* from, std::byte* to) {
  std::memcpy(to, from, kind.portable_bytes);
  if (kind.is_long_real) convert_real<long double, Real128>(to);
  std::reverse(to, to + kind.portable_bytes);
}

void decode_number(const Numbers& kind, const std::byte* from, std::byte* to) {
  const bool is_negative = kind.is_signed && (from[0] & std::byte{0x80}) != std::byte{0};
  std::memset(to, is_negative ? 0xff : 0, kind.native_bytes);
  std::reverse_copy(from, from + kind.portable_bytes, to);
  if (kind.is_long_real) convert_real<Real128, long double>(to);
}

/// Converts `items` items, and moves both spans on. False if `from` ends before them.
bool convert(const Datatype& type, std::size_t items, bool encodes, ConstBytes& from, Bytes& to) {
  if (!type.blocks().empty()) {
    for (; items > 0; --items) {
      for (const Block& block : type.blocks()) {
        if (!convert(*block.type, block.length * block.repeats, encodes, from, to)) return false;
      }
    }
    return true;
  }
  const Numbers kind{type};
  const std::size_t read = encodes ? kind.native_bytes : kind.portable_bytes;
  const std::size_t written = encodes ? kind.portable_bytes : kind.native_bytes;
  for (std::size_t left = items * kind.count; left > 0; --left) {
    if (from.size() < read) return false;
    (encodes ? encode_number : decode_number)(kind, from.data(), to.data());
    from = from.subspan(read);
    to = to.subspan(written);
  }
  return true;
}

}  // namespace

std::size_t size_of(const Datatype& type) {
  if (type.size() == 0) return 0;
  if (type.blocks().empty()) return Numbers{type}.count * Numbers{type}.portable_bytes;
  std::size_t bytes = 0;
  for (const Block& block : type.blocks())
    bytes += block.length * block.repeats * size_of(*block.type);
  return bytes;
}

// No item is empty, so there are at most as many as bytes.

void encode(const Datatype& type, ConstBytes from, Bytes to) {
  if (type.size() > 0) convert(type, from.size(), true, from, to);
}

void decode(const Datatype& type, ConstBytes from, Bytes to) {
  if (type.size() > 0) convert(type, from.size(), false, from, to);
}

}  // namespace pollab::mpi::external32
