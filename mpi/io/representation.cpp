#include "pollab/mpi/io/representation.hpp"

#include <algorithm>
#include <limits>

#include "pollab/mpi/library/array_types.hpp"
#include "pollab/mpi/library/external32.hpp"

namespace pollab::mpi {
namespace {

class External32 final : public Representation {
 public:
  void encode(Process& process, const FileItems& items, Bytes stored) const override {
    std::vector<std::byte> packed(items.data.packed_bytes());
    items.data.pack(*process.endpoint, packed);
    external32::encode(*items.data.type, packed, stored);
  }

  void decode(Process& process, Bytes stored, const FileItems& items) const override {
    const MPI_Count elements =
        items.stored_type->elements_in(static_cast<MPI_Count>(stored.size()));
    std::vector<std::byte> packed(static_cast<std::size_t>(items.data.type->bytes_of(elements)));
    external32::decode(*items.data.type, stored, packed);
    items.data.unpack(*process.endpoint, packed);
  }

 private:
  std::size_t stored_size(Process& /*process*/, const Datatype& basic) const override {
    return external32::size_of(basic);
  }
};

class OwnRepresentation final : public Representation {
 public:
  explicit OwnRepresentation(Conversions conversions) : conversions_(conversions) {}

  void encode(Process& process, const FileItems& items, Bytes stored) const override {
    if (conversions_.write != nullptr) return convert(process, conversions_.write, items, stored);
    check_same_size(items);
    items.data.pack(*process.endpoint, stored);
  }

  void decode(Process& process, Bytes stored, const FileItems& items) const override {
    if (conversions_.read != nullptr) return convert(process, conversions_.read, items, stored);
    check_same_size(items);
    items.data.unpack(*process.endpoint, stored);
  }

 private:
  static void check_same_size(const FileItems& items) {
    if (items.stored_bytes() == items.data.packed_bytes()) return;
    fail(MPI_ERR_CONVERSION,
         "{} bytes take {} in the file, and there is no function to convert them",
         items.data.packed_bytes(), items.stored_bytes());
  }

  /// The program's function counts basic elements, in an int.
  void convert(Process& process, MPI_Datarep_conversion_function* function, const FileItems& items,
               Bytes stored) const {
    constexpr MPI_Count most = std::numeric_limits<int>::max();
    const Datatype& type = *items.stored_type;
    const MPI_Count elements = type.elements_in(static_cast<MPI_Count>(stored.size()));
    for (MPI_Count done = 0; done < elements; done += most) {
      const int code =
          process.call_back(function, reinterpret_cast<void*>(items.data.address), items.handle,
                            static_cast<int>(std::min(elements - done, most)),
                            stored.data() + type.bytes_of(done), done, conversions_.state);
      if (code != MPI_SUCCESS) fail(MPI_ERR_CONVERSION, "the conversion function gave {}", code);
    }
  }

  std::size_t stored_size(Process& process, const Datatype& basic) const override {
    MPI_Aint extent = 0;
    const int code =
        process.call_back(conversions_.extent, basic.element(), &extent, conversions_.state);
    if (code != MPI_SUCCESS || extent <= 0) {
      fail(MPI_ERR_CONVERSION, "the representation gives no extent for {}",
           find_predefined(basic.element())->name);
    }
    return static_cast<std::size_t>(extent);
  }

  Conversions conversions_;
};

/// The blocks of an indexed type or a structure. `parts` has one type for all, or one for each.
std::vector<Block> listed_blocks(const Construction& made,
                                 const std::vector<SharedDatatype>& parts) {
  const bool one_length =
      made.combiner == MPI_COMBINER_INDEXED_BLOCK || made.combiner == MPI_COMBINER_HINDEXED_BLOCK;
  std::vector<Block> blocks(static_cast<std::size_t>(made.integers[0]));
  const std::span<const int> lengths =
      std::span{made.integers}.subspan(1, one_length ? 1 : blocks.size());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const SharedDatatype& part = parts[parts.size() > 1 ? index : 0];
    blocks[index] = {part, static_cast<std::size_t>(lengths[one_length ? 0 : index]),
                     made.addresses.empty()
                         ? made.integers[1 + lengths.size() + index] * part->extent()
                         : made.addresses[index]};
  }
  return blocks;
}

/// Makes the constructor's call again, with other parts.
SharedDatatype remake(const Construction& made, const std::vector<SharedDatatype>& parts) {
  const std::vector<int>& integers = made.integers;
  const auto count = [&](std::size_t index) { return static_cast<std::size_t>(integers[index]); };
  const auto axes = [&](std::size_t length_at, std::size_t array) {
    return std::span{integers}.subspan(length_at + 1 + array * count(length_at), count(length_at));
  };
  switch (made.combiner) {
    case MPI_COMBINER_DUP:
      return parts[0];
    case MPI_COMBINER_RESIZED:
      return Datatype::resized(parts[0],
                               {made.addresses[0], made.addresses[0] + made.addresses[1]});
    case MPI_COMBINER_CONTIGUOUS:
      return Datatype::of_blocks({{parts[0], count(0)}});
    case MPI_COMBINER_VECTOR:
      return Datatype::of_blocks(
          {{parts[0], count(1), 0, count(0), integers[2] * parts[0]->extent()}});
    case MPI_COMBINER_HVECTOR:
      return Datatype::of_blocks({{parts[0], count(1), 0, count(0), made.addresses[0]}});
    case MPI_COMBINER_SUBARRAY:
      return Subarray{axes(0, 0), axes(0, 1), axes(0, 2), integers.back()}.of(parts[0]);
    case MPI_COMBINER_DARRAY:
      return DistributedArray{axes(2, 0), axes(2, 1), axes(2, 2), axes(2, 3), integers.back()}
          .share_of(integers[1], integers[0], parts[0]);
    default:
      return Datatype::of_blocks(listed_blocks(made, parts));
  }
}

bool is_native(std::string_view name) {
  return name == "native" || name == "internal";
}

}  // namespace

SharedDatatype Representation::stored_type(Process& process, const Construction::Part& type) const {
  const Construction* made = type.made.construction.get();
  if (made == nullptr || made->is_predefined())
    return stored_predefined(process, process.type(type.handle));
  std::vector<SharedDatatype> parts;
  parts.reserve(made->parts.size());
  for (const Construction::Part& part : made->parts) parts.push_back(stored_type(process, part));
  return remake(*made, parts);
}

SharedDatatype Representation::stored_predefined(Process& process,
                                                 const SharedDatatype& type) const {
  if (type->size() == 0) return type;
  if (type->blocks().empty())
    return Datatype::basic(type->element(), stored_size(process, *type), 1);
  const SharedDatatype value = stored_predefined(process, type->blocks()[0].type);
  const SharedDatatype index = stored_predefined(process, type->blocks()[1].type);
  return Datatype::pair(type->element(), {{value}, {index, 1, value->extent()}});
}

void register_representation(Process& process, std::string_view name, Conversions conversions) {
  if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING)
    fail(MPI_ERR_ARG, "a representation's name has 1 to {} characters", MPI_MAX_DATAREP_STRING - 1);
  if (is_native(name) || name == "external32" || process.representations.contains(name))
    fail(MPI_ERR_DUP_DATAREP, "there is a representation named {} already", name);
  process.representations.emplace(name, std::make_shared<OwnRepresentation>(conversions));
}

SharedRepresentation find_representation(const Process& process, std::string_view name) {
  if (is_native(name)) return nullptr;
  if (name == "external32") return std::make_shared<External32>();
  const auto found = process.representations.find(name);
  if (found != process.representations.end()) return found->second;
  fail(MPI_ERR_UNSUPPORTED_DATAREP,
       "{} is none of native, internal and external32, and has not been registered", name);
}

}  // namespace pollab::mpi
