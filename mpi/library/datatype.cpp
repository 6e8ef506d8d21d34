#include "pollab/mpi/library/datatype.hpp"

#include <algorithm>
#include <cstring>

#include "pollab/engine/hollow.hpp"
#include "pollab/mpi/library/error.hpp"

namespace pollab::mpi {
namespace {

/// Keeps every sum of sizes and offsets far from overflowing.
constexpr MPI_Aint largest_span = MPI_Aint{1} << 60;

MPI_Aint checked_product(std::size_t count, MPI_Aint bytes) {
  MPI_Aint product = 0;
  if (__builtin_mul_overflow(count, bytes, &product) || product > largest_span ||
      product < -largest_span) {
    fail(MPI_ERR_ARG, "the datatype would span more than {} bytes", largest_span);
  }
  return product;
}

/// What a non-empty block covers, if each of its items covers `item`.
Bounds span_of(const Block& block, Bounds item) {
  const MPI_Aint last_item = checked_product(block.length - 1, block.type->extent());
  const MPI_Aint last_run = checked_product(block.repeats - 1, block.stride);
  const MPI_Aint offset = checked_product(1, block.offset);
  return {offset + item.lower + std::min(last_item, 0L) + std::min(last_run, 0L),
          offset + item.upper + std::max(last_item, 0L) + std::max(last_run, 0L)};
}

bool is_one_run(const Block& block) {
  return block.type->is_contiguous(block.length) &&
         (block.repeats == 1 ||
          block.stride == static_cast<MPI_Aint>(block.length * block.type->size()));
}

/// Whether a member's bound replaces the bound so far.
bool takes_over(bool is_set, bool was_set, bool lies_beyond) {
  return is_set == was_set ? lies_beyond : is_set;
}

std::uintptr_t moved(std::uintptr_t address, MPI_Aint bytes, std::size_t times = 1) {
  return address + static_cast<std::uintptr_t>(bytes) * times;
}

}  // namespace

SharedDatatype Datatype::basic(MPI_Datatype handle, std::size_t size, std::size_t alignment) {
  auto type = std::make_shared<Datatype>();
  type->size_ = size;
  type->bounds_ = type->true_bounds_ = {0, static_cast<MPI_Aint>(size)};
  type->element_ = handle;
  type->element_count_ = 1;
  type->alignment_ = alignment;
  return type;
}

SharedDatatype Datatype::marker(MPI_Datatype handle) {
  auto type = std::make_shared<Datatype>();
  type->lower_is_set_ = handle == MPI_LB;
  type->upper_is_set_ = handle == MPI_UB;
  return type;
}

SharedDatatype Datatype::pair(MPI_Datatype handle, std::vector<Block> members) {
  auto type = assemble(std::move(members));
  type->pad();
  type->element_ = handle;
  return type;
}

SharedDatatype Datatype::of_blocks(std::vector<Block> blocks) {
  return assemble(std::move(blocks));
}

SharedDatatype Datatype::structure(std::vector<Block> members) {
  auto type = assemble(std::move(members));
  type->pad();
  return type;
}

SharedDatatype Datatype::resized(const SharedDatatype& old, Bounds bounds) {
  auto type = assemble({{old}});
  type->bounds_ = bounds;
  type->lower_is_set_ = type->upper_is_set_ = true;
  return type;
}

std::shared_ptr<Datatype> Datatype::assemble(std::vector<Block> blocks) {
  auto type = std::make_shared<Datatype>();
  bool is_first = true;
  for (const Block& block : blocks) {
    const Datatype& member = *block.type;
    if (block.length == 0 || block.repeats == 0) continue;
    if (member.size_ == 0 && !member.lower_is_set_ && !member.upper_is_set_) continue;

    const Bounds span = span_of(block, member.bounds_);
    Bounds& bounds = type->bounds_;
    if (is_first ||
        takes_over(member.lower_is_set_, type->lower_is_set_, span.lower < bounds.lower))
      bounds.lower = span.lower;
    if (is_first ||
        takes_over(member.upper_is_set_, type->upper_is_set_, span.upper > bounds.upper))
      bounds.upper = span.upper;
    type->lower_is_set_ |= member.lower_is_set_;
    type->upper_is_set_ |= member.upper_is_set_;
    is_first = false;
    if (member.size_ > 0) type->append(block);
  }
  return type;
}

void Datatype::append(const Block& block) {
  const Datatype& member = *block.type;
  const Bounds data = span_of(block, member.true_bounds_);
  if (blocks_.empty()) {
    one_run_ = is_one_run(block);
    true_bounds_ = data;
    element_ = member.element_;
  } else {
    one_run_ = one_run_ && is_one_run(block) && data.lower == true_bounds_.upper;
    true_bounds_ = {std::min(true_bounds_.lower, data.lower),
                    std::max(true_bounds_.upper, data.upper)};
    if (element_ != member.element_) element_ = MPI_DATATYPE_NULL;
  }
  const std::size_t items = block.length * block.repeats;
  const MPI_Aint bytes = checked_product(items, static_cast<MPI_Aint>(member.size_));
  size_ = static_cast<std::size_t>(checked_product(size_ + static_cast<std::size_t>(bytes), 1));
  element_count_ += items * member.element_count_;
  alignment_ = std::max(alignment_, member.alignment_);
  blocks_.push_back(block);
}

void Datatype::pad() {
  const auto alignment = static_cast<MPI_Aint>(alignment_);
  const MPI_Aint excess = extent() % alignment;
  if (!upper_is_set_ && excess > 0) bounds_.upper += alignment - excess;
}

/// Calls `visit(address, bytes)` for each run of data, in order, until it returns false.
template <class Visitor>
bool Datatype::for_each_run(std::uintptr_t items, std::size_t count, Visitor& visit) const {
  if (is_contiguous(count)) return visit(moved(items, true_bounds_.lower), count * size_);
  for (std::size_t index = 0; index < count; ++index) {
    const std::uintptr_t item = moved(items, extent(), index);
    if (one_run_) {
      if (!visit(moved(item, true_bounds_.lower), size_)) return false;
      continue;
    }
    for (const Block& block : blocks_) {
      for (std::size_t repeat = 0; repeat < block.repeats; ++repeat) {
        const std::uintptr_t run = moved(moved(item, block.offset), block.stride, repeat);
        if (!block.type->for_each_run(run, block.length, visit)) return false;
      }
    }
  }
  return true;
}

void Datatype::pack(std::uintptr_t items, std::size_t count, Bytes packed) const {
  if (is_hollow(items) || is_hollow(packed.data())) return;
  auto take = [&packed](std::uintptr_t run, std::size_t bytes) {
    bytes = std::min(bytes, packed.size());
    std::memcpy(packed.data(), reinterpret_cast<const void*>(run), bytes);
    packed = packed.subspan(bytes);
    return !packed.empty();
  };
  if (!packed.empty() && count * size_ > 0) for_each_run(items, count, take);
}

void Datatype::unpack(ConstBytes packed, std::uintptr_t items, std::size_t count) const {
  if (is_hollow(items) || is_hollow(packed.data())) return;
  auto give = [&packed](std::uintptr_t run, std::size_t bytes) {
    bytes = std::min(bytes, packed.size());
    std::memcpy(reinterpret_cast<void*>(run), packed.data(), bytes);
    packed = packed.subspan(bytes);
    return !packed.empty();
  };
  if (!packed.empty() && count * size_ > 0) for_each_run(items, count, give);
}

MPI_Count Datatype::elements_in(MPI_Count bytes) const {
  if (size_ == 0) return bytes == 0 ? 0 : MPI_UNDEFINED;
  const auto size = static_cast<MPI_Count>(size_);
  MPI_Count elements = bytes / size * static_cast<MPI_Count>(element_count_);
  bytes %= size;
  for (const Block& block : blocks_) {
    const auto whole = static_cast<MPI_Count>(block.repeats * block.length * block.type->size_);
    const MPI_Count part = block.type->elements_in(std::min(bytes, whole));
    if (part == MPI_UNDEFINED) return MPI_UNDEFINED;
    elements += part;
    bytes -= std::min(bytes, whole);
    if (bytes == 0) break;
  }
  return bytes == 0 ? elements : MPI_UNDEFINED;
}

MPI_Count Datatype::bytes_of(MPI_Count elements) const {
  if (element_count_ == 0) return 0;
  const auto per_item = static_cast<MPI_Count>(element_count_);
  MPI_Count bytes = elements / per_item * static_cast<MPI_Count>(size_);
  elements %= per_item;
  for (const Block& block : blocks_) {
    const auto whole =
        static_cast<MPI_Count>(block.repeats * block.length * block.type->element_count_);
    bytes += block.type->bytes_of(std::min(elements, whole));
    elements -= std::min(elements, whole);
    if (elements == 0) break;
  }
  return bytes;
}

}  // namespace pollab::mpi
