// The buffer arguments of collectives.
#pragma once

#include "pollab/mpi/library/algorithms.hpp"
#include "pollab/mpi/library/collective_call.hpp"

namespace pollab::mpi {

/// A buffer argument. Where it has a block for each member, `count` is that of one block.
struct Buffer {
  const void* address;
  int count;
  MPI_Datatype type;

  [[nodiscard]] bool in_place() const { return address == MPI_IN_PLACE; }
  [[nodiscard]] Data one(const CollectiveCall& call) const {
    return call.process.data(address, count, type);
  }
  [[nodiscard]] Data of(const CollectiveCall& call, Rank member) const {
    Data block = one(call);
    block.address += static_cast<std::uintptr_t>(MPI_Aint{member} * count * block.type->extent());
    return block;
  }
  [[nodiscard]] Data all(const CollectiveCall& call) const {
    return call.process.data(address, MPI_Count{count} * call.size(), type);
  }
};

/// A buffer argument whose blocks each have their own size and place, and perhaps their own type.
struct Blocks {
  const void* address;
  const int* counts;
  const int* offsets;
  MPI_Datatype type;
  /// If this is given, the offsets are in bytes.
  const MPI_Datatype* types = nullptr;
  /// In the place of `offsets`.
  const MPI_Aint* long_offsets = nullptr;

  [[nodiscard]] Data of(const CollectiveCall& call, Rank member) const {
    const int count = (&required(counts))[member];
    if (count == 0) return call.process.data(address, 0, MPI_BYTE);
    const MPI_Aint offset =
        long_offsets != nullptr ? long_offsets[member] : (&required(offsets))[member];
    // From MPI_BOTTOM, an offset in bytes may be the block's whole address.
    if (address == MPI_BOTTOM && types != nullptr)
      return call.process.data(reinterpret_cast<const void*>(offset), count, types[member]);
    Data block = call.process.data(address, count, types != nullptr ? types[member] : type);
    const MPI_Aint unit = types != nullptr ? 1 : block.type->extent();
    block.address += static_cast<std::uintptr_t>(offset * unit);
    return block;
  }

  /// What `stage` makes of each block.
  template <class Stage>
  [[nodiscard]] auto each(const CollectiveCall& call, Stage stage) const {
    std::vector<decltype(stage(Data{}))> blocks;
    blocks.reserve(static_cast<std::size_t>(call.size()));
    for (Rank member = 0; member < call.size(); ++member) blocks.push_back(stage(of(call, member)));
    return blocks;
  }
  [[nodiscard]] std::vector<ConstBytes> inputs(CollectiveCall& call) const {
    return each(call, [&](const Data& block) { return call.input(block); });
  }
  [[nodiscard]] std::vector<Bytes> outputs(CollectiveCall& call) const {
    return each(call, [&](const Data& block) { return call.output(block); });
  }
  /// All blocks, packed one after another as one item of an indexed type.
  [[nodiscard]] Bytes joined_output(CollectiveCall& call, bool read_too,
                                    algorithms::Partition& partition) const {
    const SharedDatatype& item = call.process.type(type);
    const auto base = reinterpret_cast<std::uintptr_t>(address);
    partition.offsets = {0};
    const SharedDatatype layout = Datatype::of_blocks(each(call, [&](const Data& block) {
      partition.offsets.push_back(partition.offsets.back() + block.packed_bytes());
      return Block{item, block.count, static_cast<MPI_Aint>(block.address - base)};
    }));
    return call.output({base, 1, layout.get()}, read_too);
  }
};

}  // namespace pollab::mpi
