#include "pollab/mpi/window/change.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

/// A question is this, then the types, then the operand. Without types, the target is bytes.
struct ChangeHeader {
  std::uintptr_t address = 0;
  std::size_t count = 0;
  std::size_t fetched_bytes = 0;
  MPI_Op op = MPI_NO_OP;
  MPI_Datatype element = MPI_BYTE;
  std::size_t types = 0;
};

/// Its blocks follow it. Each names an earlier type, and the target's own comes last.
struct TypeRecord {
  MPI_Aint extent = 0;
  std::size_t blocks = 0;
};

struct BlockRecord {
  std::size_t type = 0;
  std::size_t length = 0;
  MPI_Aint offset = 0;
  std::size_t repeats = 0;
  MPI_Aint stride = 0;
};

class QuestionWriter {
 public:
  template <class Record>
  void append(const Record& record) {
    const ConstBytes added = std::as_bytes(std::span{&record, 1});
    bytes.insert(bytes.end(), added.begin(), added.end());
  }

  /// Writes each type once, and returns its number.
  std::size_t append_type(const Datatype& type) {
    if (const auto known = numbers.find(&type); known != numbers.end()) return known->second;
    for (const Block& block : type.blocks()) append_type(*block.type);
    append(TypeRecord{type.extent(), type.blocks().size()});
    for (const Block& block : type.blocks()) {
      append(BlockRecord{numbers.at(block.type.get()), block.length, block.offset, block.repeats,
                         block.stride});
    }
    return numbers.emplace(&type, numbers.size()).first->second;
  }

  std::vector<std::byte> bytes;
  std::map<const Datatype*, std::size_t> numbers;
};

template <class Record>
Record take_record(ConstBytes& question) {
  Record record;
  std::memcpy(&record, question.data(), sizeof record);
  question = question.subspan(sizeof record);
  return record;
}

SharedDatatype take_type(ConstBytes& question, const std::vector<SharedDatatype>& earlier) {
  const auto type = take_record<TypeRecord>(question);
  if (type.blocks == 0) return Datatype::basic(MPI_BYTE, static_cast<std::size_t>(type.extent), 1);
  std::vector<Block> blocks(type.blocks);
  for (Block& block : blocks) {
    const auto record = take_record<BlockRecord>(question);
    block = {earlier[record.type], record.length, record.offset, record.repeats, record.stride};
  }
  return Datatype::resized(Datatype::of_blocks(std::move(blocks)), {0, type.extent});
}

void combine_into(const Data& target, Kernel combine, ConstBytes operand) {
  if (target.is_contiguous()) return combine(operand, target.memory().first(operand.size()));
  std::vector<std::byte> packed(operand.size());
  target.type->pack(target.address, target.count, packed);
  combine(operand, packed);
  target.type->unpack(packed, target.address, target.count);
}

}  // namespace

void Guard::lock() {
  while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

void Change::apply(Endpoint& endpoint, Guard* guard, Bytes fetched) const {
  const bool combines = op != MPI_REPLACE && op != MPI_NO_OP && op != compare_and_swap;
  const std::size_t copies = !combines ? 1 : target.is_contiguous() ? 0 : 2;
  endpoint.charge(Work::copy, fetched.size() + copies * operand.size());
  if (combines) endpoint.charge(Work::reduce, operand.size());

  const auto lock = guard != nullptr ? std::unique_lock{*guard} : std::unique_lock<Guard>{};
  target.type->pack(target.address, target.count, fetched);
  if (combines) {
    combine_into(target, predefined_kernel(op, element), operand);
  } else if (op != compare_and_swap) {
    target.type->unpack(operand, target.address, target.count);
  } else if (std::ranges::equal(fetched, operand.last(fetched.size()))) {
    target.type->unpack(operand.first(fetched.size()), target.address, target.count);
  }
}

std::vector<std::byte> Change::encode(Endpoint& endpoint) const {
  ChangeHeader header{target.address, target.count, fetched_bytes, op, element};
  QuestionWriter question;
  question.bytes.reserve(sizeof header + operand.size());
  question.append(header);
  if (target.is_contiguous()) {
    header.address = reinterpret_cast<std::uintptr_t>(target.memory().data());
    header.count = target.packed_bytes();
  } else {
    header.types = question.append_type(*target.type) + 1;
  }
  std::memcpy(question.bytes.data(), &header, sizeof header);
  question.bytes.insert(question.bytes.end(), operand.begin(), operand.end());
  endpoint.charge(Work::copy, question.bytes.size() - sizeof header);
  return std::move(question.bytes);
}

DecodedChange::DecodedChange(ConstBytes question) {
  const auto header = take_record<ChangeHeader>(question);
  std::vector<SharedDatatype> types;
  while (types.size() < header.types) types.push_back(take_type(question, types));
  type = types.empty() ? find_predefined(MPI_BYTE)->layout : types.back();
  change = {.target = {header.address, header.count, type.get()},
            .op = header.op,
            .element = header.element,
            .operand = question,
            .fetched_bytes = header.fetched_bytes};
}

}  // namespace pollab::mpi
