#include "pollab/mpi/library/reduction.hpp"

#include <algorithm>
#include <complex>
#include <cstring>

namespace pollab::mpi {
namespace {

/// Packed elements need not be aligned. At -O2, GCC vectorises the loop only if it is told to.
template <class T, class Combine>
Kernel kernel(Combine) {
  return [](ConstBytes left, Bytes right) {
    const std::size_t count = right.size() / sizeof(T);
#pragma omp simd
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t offset = index * sizeof(T);
      T one;
      T other;
      std::memcpy(&one, left.data() + offset, sizeof one);
      std::memcpy(&other, right.data() + offset, sizeof other);
      other = static_cast<T>(Combine{}(one, other));
      std::memcpy(right.data() + offset, &other, sizeof other);
    }
  };
}

/// With `Wide` unsigned, integers wrap round.
template <class T, class Wide = T>
Kernel arithmetic_kernel(MPI_Op op) {
  if (op == MPI_SUM) return kernel<T>([](T a, T b) { return Wide(a) + Wide(b); });
  if (op == MPI_PROD) return kernel<T>([](T a, T b) { return Wide(a) * Wide(b); });
  return nullptr;
}

template <class T>
Kernel ordering_kernel(MPI_Op op) {
  if (op == MPI_MAX) return kernel<T>([](T a, T b) { return std::max(a, b); });
  if (op == MPI_MIN) return kernel<T>([](T a, T b) { return std::min(a, b); });
  return nullptr;
}

template <class T>
Kernel logical_kernel(MPI_Op op) {
  if (op == MPI_LAND) return kernel<T>(std::logical_and{});
  if (op == MPI_LOR) return kernel<T>(std::logical_or{});
  if (op == MPI_LXOR) return kernel<T>([](T a, T b) { return (a != 0) != (b != 0); });
  return nullptr;
}

template <class T>
Kernel bitwise_kernel(MPI_Op op) {
  if (op == MPI_BAND) return kernel<T>(std::bit_and{});
  if (op == MPI_BOR) return kernel<T>(std::bit_or{});
  if (op == MPI_BXOR) return kernel<T>(std::bit_xor{});
  return nullptr;
}

template <class T>
Kernel real_kernel(MPI_Op op) {
  for (const Kernel found : {ordering_kernel<T>(op), arithmetic_kernel<T>(op)}) {
    if (found != nullptr) return found;
  }
  // Beyond the standard, but programs that were written for MPICH use these.
  return logical_kernel<T>(op);
}

/// Only the order of integers depends on their sign.
template <class T>
Kernel integer_kernel(MPI_Op op) {
  using Bits = std::make_unsigned_t<T>;
  for (const Kernel found : {ordering_kernel<T>(op), arithmetic_kernel<Bits, std::uint64_t>(op),
                             logical_kernel<Bits>(op)}) {
    if (found != nullptr) return found;
  }
  return bitwise_kernel<Bits>(op);
}

template <class T, class Index>
struct [[gnu::packed]] Located {
  T value;
  Index index;
};

template <class T, class Index = int>
Kernel location_kernel(MPI_Op op) {
  using Pair = Located<T, Index>;
  if (op == MPI_MINLOC) {
    return kernel<Pair>([](Pair a, Pair b) {
      return (a.value == b.value ? a.index < b.index : a.value < b.value) ? a : b;
    });
  }
  if (op == MPI_MAXLOC) {
    return kernel<Pair>([](Pair a, Pair b) {
      return (a.value == b.value ? a.index < b.index : a.value > b.value) ? a : b;
    });
  }
  return nullptr;
}

Kernel find_kernel(Scalar scalar, MPI_Op op) {
  // clang-format off
  switch (scalar) {
    case Scalar::none: break;
    case Scalar::byte: return bitwise_kernel<std::uint8_t>(op);
    case Scalar::boolean: return logical_kernel<std::uint8_t>(op);
    case Scalar::int8: return integer_kernel<std::int8_t>(op);
    case Scalar::int16: return integer_kernel<std::int16_t>(op);
    case Scalar::int32: return integer_kernel<std::int32_t>(op);
    case Scalar::int64: return integer_kernel<std::int64_t>(op);
    case Scalar::uint8: return integer_kernel<std::uint8_t>(op);
    case Scalar::uint16: return integer_kernel<std::uint16_t>(op);
    case Scalar::uint32: return integer_kernel<std::uint32_t>(op);
    case Scalar::uint64: return integer_kernel<std::uint64_t>(op);
    case Scalar::real32: return real_kernel<float>(op);
    case Scalar::real64: return real_kernel<double>(op);
    case Scalar::long_real: return real_kernel<long double>(op);
    case Scalar::real128: return real_kernel<Real128>(op);
    case Scalar::complex32: return arithmetic_kernel<std::complex<float>>(op);
    case Scalar::complex64: return arithmetic_kernel<std::complex<double>>(op);
    case Scalar::long_complex: return arithmetic_kernel<std::complex<long double>>(op);
    case Scalar::complex128: return arithmetic_kernel<std::complex<Real128>>(op);
    case Scalar::float_int: return location_kernel<float>(op);
    case Scalar::double_int: return location_kernel<double>(op);
    case Scalar::long_int: return location_kernel<long>(op);
    case Scalar::short_int: return location_kernel<short>(op);
    case Scalar::int_int: return location_kernel<int>(op);
    case Scalar::long_double_int: return location_kernel<long double>(op);
    case Scalar::float_float: return location_kernel<float, float>(op);
    case Scalar::double_double: return location_kernel<double, double>(op);
  }
  // clang-format on
  return nullptr;
}

bool is_predefined(MPI_Op op) {
  return op >= MPI_MAX && op <= MPI_NO_OP;
}

/// Packed items, laid out again as their datatype says, for a function of the program's.
class Unpacked {
 public:
  Unpacked(const Datatype& type, ConstBytes packed)
      : items_{0, packed.size() / type.size(), &type} {
    const Bounds data = type.true_bounds();
    if (items_.is_contiguous() && type.extent() == data.extent()) {
      items_.address =
          reinterpret_cast<std::uintptr_t>(packed.data()) - static_cast<std::uintptr_t>(data.lower);
      return;
    }
    // Whole extents, since the function may copy a structure with its padding.
    const MPI_Aint last = static_cast<MPI_Aint>(items_.count - 1) * type.extent();
    const MPI_Aint lower = std::min(data.lower, type.bounds().lower) + std::min(last, 0L);
    const MPI_Aint upper = std::max(data.upper, type.bounds().upper) + std::max(last, 0L);
    const MPI_Aint start = lower & -MPI_Aint{alignof(std::max_align_t)};
    memory_.resize(static_cast<std::size_t>(upper - start));
    items_.address =
        reinterpret_cast<std::uintptr_t>(memory_.data()) - static_cast<std::uintptr_t>(start);
    type.unpack(packed, items_.address, items_.count);
  }

  [[nodiscard]] void* address() const { return reinterpret_cast<void*>(items_.address); }
  [[nodiscard]] int count() const { return static_cast<int>(items_.count); }
  void write_back(Bytes packed) const {
    if (!memory_.empty()) items_.type->pack(items_.address, items_.count, packed);
  }

 private:
  Data items_;
  std::vector<std::byte> memory_;
};

}  // namespace

Kernel predefined_kernel(MPI_Op op, MPI_Datatype element) {
  const PredefinedType* type = find_predefined(element);
  const Kernel found = type != nullptr ? find_kernel(type->scalar, op) : nullptr;
  if (found == nullptr) {
    fail(MPI_ERR_OP, "this reduction is not defined for {}",
         type != nullptr ? type->name : "a mixture of types");
  }
  return found;
}

collectives::Reduction make_reduction(Process& process, MPI_Op op, MPI_Datatype type) {
  const SharedDatatype& layout = process.type(type);
  if (is_predefined(op)) {
    const Kernel found = predefined_kernel(op, layout->element());
    const PredefinedType* element = find_predefined(layout->element());
    collectives::Reduction reduction{
        .combine = found, .element_bytes = element->layout->size(), .commutes = true};
    // It has to follow the program's rounding mode, which is not in force in the simulator.
    if (process.host.shares_process) {
      reduction.combine = [&process, found](ConstBytes left, Bytes right) {
        process.call_back(found, left, right);
      };
    }
    return reduction;
  }

  const auto combine = [&process, operation = process.operations.at(op), layout, type](
                           ConstBytes left, Bytes right) {
    const Unpacked in{*layout, left};
    const Unpacked in_out{*layout, right};
    int count = in.count();
    MPI_Datatype handle = type;
    MPI_Count large_count = count;
    process.call_reduction(
        operation.function, {type, &layout}, in.address(), in_out.address(),
        operation.has_large_count ? reinterpret_cast<int*>(&large_count) : &count, &handle);
    in_out.write_back(right);
  };
  return {
      .combine = combine, .element_bytes = layout->size(), .commutes = is_commutative(process, op)};
}

bool is_commutative(const Process& process, MPI_Op op) {
  return is_predefined(op) || process.operations.at(op).commutative;
}

}  // namespace pollab::mpi
