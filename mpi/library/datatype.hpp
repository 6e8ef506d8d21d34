// The layout of data in a program's memory. Messages carry it packed, with no gaps.
#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab::mpi {

class Datatype;
using SharedDatatype = std::shared_ptr<const Datatype>;

/// `repeats` runs of `length` items each, whose starts lie `stride` bytes apart.
struct Block {
  SharedDatatype type;
  std::size_t length = 1;
  MPI_Aint offset = 0;
  std::size_t repeats = 1;
  MPI_Aint stride = 0;
};

/// A range of byte offsets from the address of an item.
struct Bounds {
  MPI_Aint lower = 0;
  MPI_Aint upper = 0;

  [[nodiscard]] MPI_Aint extent() const { return upper - lower; }
};

/// A tree of blocks, so its memory grows with its description and not with the data.
class Datatype : public std::enable_shared_from_this<Datatype> {
 public:
  static SharedDatatype basic(MPI_Datatype handle, std::size_t size, std::size_t alignment);
  /// MPI_LB or MPI_UB.
  static SharedDatatype marker(MPI_Datatype handle);
  /// A value and an index, such as MPI_DOUBLE_INT, which reductions treat as one element.
  static SharedDatatype pair(MPI_Datatype handle, std::vector<Block> members);
  static SharedDatatype of_blocks(std::vector<Block> blocks);
  /// Padded to the alignment of its members, as a C structure is.
  static SharedDatatype structure(std::vector<Block> members);
  static SharedDatatype resized(const SharedDatatype& old, Bounds bounds);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Bounds bounds() const { return bounds_; }
  [[nodiscard]] Bounds true_bounds() const { return true_bounds_; }
  [[nodiscard]] MPI_Aint extent() const { return bounds_.extent(); }
  /// The one predefined type that it is made of, or MPI_DATATYPE_NULL for a mixture.
  [[nodiscard]] MPI_Datatype element() const { return element_; }

  /// Those that hold data. A basic type has none.
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }

  /// Whether `count` items lie in memory exactly as they would be packed.
  [[nodiscard]] bool is_contiguous(std::size_t count) const {
    return one_run_ && (count <= 1 || extent() == static_cast<MPI_Aint>(size_));
  }

  /// Both stop at the end of `packed`, which may fall inside an item.
  void pack(std::uintptr_t items, std::size_t count, Bytes packed) const;
  void unpack(ConstBytes packed, std::uintptr_t items, std::size_t count) const;

  /// The basic elements in so many packed bytes, or MPI_UNDEFINED if the last is incomplete.
  [[nodiscard]] MPI_Count elements_in(MPI_Count bytes) const;
  [[nodiscard]] MPI_Count bytes_of(MPI_Count elements) const;

 private:
  static std::shared_ptr<Datatype> assemble(std::vector<Block> blocks);
  void append(const Block& block);
  void pad();

  template <class Visitor>
  bool for_each_run(std::uintptr_t items, std::size_t count, Visitor& visit) const;

  std::size_t size_ = 0;
  Bounds bounds_;
  Bounds true_bounds_;
  bool one_run_ = true;
  /// A bound that the program has set wins over those of the data, in every derived type.
  bool lower_is_set_ = false;
  bool upper_is_set_ = false;
  MPI_Datatype element_ = MPI_DATATYPE_NULL;
  std::size_t element_count_ = 0;
  std::size_t alignment_ = 1;
  std::vector<Block> blocks_;
};

#ifdef __SIZEOF_FLOAT128__
using Real128 = __float128;
#else
using Real128 = long double;
#endif

/// The C type behind a predefined datatype, as far as reductions care.
enum class Scalar : std::uint8_t {
  none,
  byte,
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  real32,
  real64,
  long_real,
  real128,
  complex32,
  complex64,
  long_complex,
  complex128,
  float_int,
  double_int,
  long_int,
  short_int,
  int_int,
  long_double_int,
  float_float,
  double_double,
};

struct PredefinedType {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  Scalar scalar = Scalar::none;
  std::string_view name;
  SharedDatatype layout;
  /// The size of a basic type, whose items have no gaps. Zero for a pair or a marker.
  std::size_t basic_bytes = 0;
};

/// The ABI numbers the predefined types in their low bits; pairs have the top bit set too.
constexpr std::size_t predefined_index(MPI_Datatype handle) {
  const auto bits = static_cast<std::uint32_t>(handle);
  return (bits & 0x7fU) | (bits >> 24 & 0x80U);
}

extern const std::array<PredefinedType, 256> predefined_types;

inline const PredefinedType* find_predefined(MPI_Datatype handle) {
  const PredefinedType& entry = predefined_types[predefined_index(handle)];
  return entry.handle == handle && entry.layout != nullptr ? &entry : nullptr;
}

}  // namespace pollab::mpi
