// Making datatypes. Each remembers its call, for MPI_Type_get_contents.
#include <limits>

#include "pollab/mpi/library/array_types.hpp"
#include "pollab/mpi/library/call.hpp"

namespace pollab::mpi {
namespace {

using Integers = std::span<const int>;
using Addresses = std::span<const MPI_Aint>;

/// A constructor's arguments, in the standard's order.
class Arguments {
 public:
  Arguments(Process& process, int combiner) : process_(process), construction_{combiner} {}

  int integer(int value) { return construction_.integers.emplace_back(value); }
  std::size_t count(int value) { return checked_count(integer(value)); }
  MPI_Aint address(MPI_Aint value) { return construction_.addresses.emplace_back(value); }
  Integers array(const int* values, int length) {
    return append(construction_.integers, required(values, length));
  }
  Addresses array(const MPI_Aint* values, int length) {
    return append(construction_.addresses, required(values, length));
  }
  SharedDatatype type(MPI_Datatype handle) {
    construction_.parts.push_back(process_.keep_type(handle));
    return process_.type(handle);
  }

  MPI_Datatype make(SharedDatatype layout, bool committed = false) {
    return process_.types.add(
        {std::move(layout), committed, std::make_shared<Construction>(std::move(construction_))});
  }

 private:
  template <class T>
  static std::span<const T> append(std::vector<T>& list, std::span<const T> values) {
    list.insert(list.end(), values.begin(), values.end());
    return values;
  }

  Process& process_;
  Construction construction_;
};

/// `lay_out(Arguments&)` has to take its arguments in order, and so one in each statement.
template <class LayOut>
int construct(int combiner, MPI_Datatype* made, const LayOut& lay_out,
              const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Process& process) {
    Arguments given{process, combiner};
    SharedDatatype layout = lay_out(given);
    required(made) = given.make(std::move(layout));
  };
  return call(body, name);
}

/// Offsets of type int count in extents of the old type, and those of MPI_Aint in bytes.
MPI_Aint in_bytes(int offset, const Datatype& old) {
  return offset * old.extent();
}
MPI_Aint in_bytes(MPI_Aint offset, const Datatype& /*old*/) {
  return offset;
}

/// With `one_length`, all blocks have the first of `lengths`.
template <class Offset>
SharedDatatype indexed(Arguments& given, int count, const int* lengths, bool one_length,
                       const Offset* offsets, MPI_Datatype old) {
  const std::size_t block_count = given.count(count);
  const Integers each_length = given.array(lengths, one_length ? 1 : count);
  const std::span<const Offset> each_offset = given.array(offsets, count);
  const SharedDatatype type = given.type(old);
  std::vector<Block> blocks;
  for (std::size_t index = 0; index < block_count; ++index) {
    blocks.push_back({type, checked_count(each_length[one_length ? 0 : index]),
                      in_bytes(each_offset[index], *type)});
  }
  return Datatype::of_blocks(std::move(blocks));
}

/// A kind of Fortran's, as selected_real_kind and selected_int_kind choose it.
struct FortranKind {
  int precision;
  int range;
  MPI_Datatype type;
  MPI_Datatype complex_type;
};

using Kinds = std::span<const FortranKind>;
using LongReal = std::numeric_limits<long double>;
constexpr FortranKind real_kinds[] = {
    {6, 37, MPI_REAL4, MPI_COMPLEX8},
    {15, 307, MPI_REAL8, MPI_COMPLEX16},
    {LongReal::digits10, -LongReal::min_exponent10, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
    {33, 4931, MPI_REAL16, MPI_COMPLEX32}};
constexpr FortranKind integer_kinds[] = {
    {0, 2, MPI_INTEGER1}, {0, 4, MPI_INTEGER2}, {0, 9, MPI_INTEGER4}, {0, 18, MPI_INTEGER8}};

MPI_Datatype fortran_type(Process& process, int combiner, int precision, int range) {
  const bool is_integer = combiner == MPI_COMBINER_F90_INTEGER;
  const std::vector<int> integers = is_integer ? std::vector{range} : std::vector{precision, range};
  for (const FortranKind& kind : is_integer ? Kinds{integer_kinds} : Kinds{real_kinds}) {
    if (kind.precision < precision || kind.range < range) continue;
    MPI_Datatype& known = process.fortran_types[{combiner, integers}];
    if (known != 0) return known;
    Arguments given{process, combiner};
    for (const int integer : integers) given.integer(integer);
    const MPI_Datatype like = combiner == MPI_COMBINER_F90_COMPLEX ? kind.complex_type : kind.type;
    return known = given.make(process.type(like), true);
  }
  fail(MPI_ERR_ARG, "no kind has that much precision and range");
}

}  // namespace

extern "C" {

int PMPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_CONTIGUOUS, made, [&](Arguments& given) {
    return Datatype::of_blocks({{given.type(old), given.count(count)}});
  });
}

int PMPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_VECTOR, made, [&](Arguments& given) {
    Block block{.type = given.type(old), .repeats = given.count(count)};
    block.length = given.count(length);
    block.stride = in_bytes(given.integer(stride), *block.type);
    return Datatype::of_blocks({block});
  });
}

int PMPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,
                             MPI_Datatype* made) {
  return construct(MPI_COMBINER_HVECTOR, made, [&](Arguments& given) {
    Block block{.type = given.type(old), .repeats = given.count(count)};
    block.length = given.count(length);
    block.stride = given.address(stride);
    return Datatype::of_blocks({block});
  });
}

int PMPI_Type_indexed(int count, const int lengths[], const int offsets[], MPI_Datatype old,
                      MPI_Datatype* made) {
  return construct(MPI_COMBINER_INDEXED, made, [&](Arguments& given) {
    return indexed(given, count, lengths, false, offsets, old);
  });
}

int PMPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint offsets[],
                              MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_HINDEXED, made, [&](Arguments& given) {
    return indexed(given, count, lengths, false, offsets, old);
  });
}

int PMPI_Type_create_indexed_block(int count, int length, const int offsets[], MPI_Datatype old,
                                   MPI_Datatype* made) {
  return construct(MPI_COMBINER_INDEXED_BLOCK, made, [&](Arguments& given) {
    return indexed(given, count, &length, true, offsets, old);
  });
}

int PMPI_Type_create_hindexed_block(int count, int length, const MPI_Aint offsets[],
                                    MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_HINDEXED_BLOCK, made, [&](Arguments& given) {
    return indexed(given, count, &length, true, offsets, old);
  });
}

int PMPI_Type_create_struct(int count, const int lengths[], const MPI_Aint offsets[],
                            const MPI_Datatype types[], MPI_Datatype* made) {
  return construct(MPI_COMBINER_STRUCT, made, [&](Arguments& given) {
    std::vector<Block> members(given.count(count));
    const Integers each_length = given.array(lengths, count);
    const Addresses each_offset = given.array(offsets, count);
    for (std::size_t index = 0; index < members.size(); ++index) {
      members[index] = {given.type(required(types, count)[index]),
                        checked_count(each_length[index]), each_offset[index]};
    }
    return Datatype::structure(std::move(members));
  });
}

int PMPI_Type_create_subarray(int dimensions, const int sizes[], const int subsizes[],
                              const int starts[], int order, MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_SUBARRAY, made, [&](Arguments& given) {
    given.count(dimensions);
    // A list in braces is evaluated in order.
    const Subarray shape{given.array(sizes, dimensions), given.array(subsizes, dimensions),
                         given.array(starts, dimensions), given.integer(order)};
    return shape.of(given.type(old));
  });
}

int PMPI_Type_create_darray(int ranks, int rank, int dimensions, const int sizes[],
                            const int distributions[], const int block_lengths[], const int grid[],
                            int order, MPI_Datatype old, MPI_Datatype* made) {
  return construct(MPI_COMBINER_DARRAY, made, [&](Arguments& given) {
    for (const int integer : {ranks, rank, dimensions}) given.integer(integer);
    const DistributedArray shape{given.array(sizes, dimensions),
                                 given.array(distributions, dimensions),
                                 given.array(block_lengths, dimensions),
                                 given.array(grid, dimensions), given.integer(order)};
    return shape.share_of(rank, ranks, given.type(old));
  });
}

int PMPI_Type_create_resized(MPI_Datatype old, MPI_Aint lower, MPI_Aint extent,
                             MPI_Datatype* made) {
  return construct(MPI_COMBINER_RESIZED, made, [&](Arguments& given) {
    for (const MPI_Aint bytes : {lower, extent}) given.address(bytes);
    return Datatype::resized(given.type(old), {lower, lower + extent});
  });
}

int PMPI_Type_dup(MPI_Datatype old, MPI_Datatype* made) {
  return call([&](Process& process) {
    const bool committed = find_predefined(old) != nullptr || process.types.at(old).committed;
    Arguments given{process, MPI_COMBINER_DUP};
    required(made) = given.make(given.type(old), committed);
    if (!process.type_attributes.contains(old)) return;
    if (const int code =
            copy_attributes(process, holder_of(process, old), holder_of(process, *made))) {
      process.types.remove(*made);
      fail(code, "an attribute's copy function failed");
    }
  });
}

int PMPI_Type_create_f90_integer(int range, MPI_Datatype* made) {
  return call([&](Process& process) {
    required(made) = fortran_type(process, MPI_COMBINER_F90_INTEGER, 0, range);
  });
}

int PMPI_Type_create_f90_real(int precision, int range, MPI_Datatype* made) {
  return call([&](Process& process) {
    required(made) = fortran_type(process, MPI_COMBINER_F90_REAL, precision, range);
  });
}

int PMPI_Type_create_f90_complex(int precision, int range, MPI_Datatype* made) {
  return call([&](Process& process) {
    required(made) = fortran_type(process, MPI_COMBINER_F90_COMPLEX, precision, range);
  });
}

}  // extern "C"
}  // namespace pollab::mpi
