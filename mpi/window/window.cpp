#include "pollab/mpi/window/window.hpp"

#include <algorithm>
#include <cstring>

#include "pollab/mpi/library/derive.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

constexpr const char* page_aligned_hint = "alloc_shared_noncontig";
/// Open MPI's name for the promise that every accumulate is of one element.
constexpr const char* adapter_atomics_hint = "acc_single_intrinsic";

Info default_hints() {
  return {{"no_locks", "false"},
          {"accumulate_ordering", "rar,raw,war,waw"},
          {"accumulate_ops", "same_op_no_op"},
          {"same_size", "false"},
          {"same_disp_unit", "false"},
          {page_aligned_hint, "false"},
          {adapter_atomics_hint, "false"}};
}

Info with_hints(const Process& process, Info hints, MPI_Info info, bool is_new) {
  if (info == MPI_INFO_NULL || info == MPI_INFO_ENV) return hints;
  for (const auto& [key, value] : process.infos.at(info)) {
    const auto known = std::ranges::find(hints, key, &Info::value_type::first);
    const bool is_fixed = !is_new && (key == page_aligned_hint || key == adapter_atomics_hint);
    if (known != hints.end() && !is_fixed) known->second = value;
  }
  return hints;
}

WindowOrder following(WindowOrder order, const Info& hints) {
  order.page_aligned = std::ranges::count(hints, Info::value_type{page_aligned_hint, "true"}) > 0;
  order.adapter_atomics =
      std::ranges::count(hints, Info::value_type{adapter_atomics_hint, "true"}) > 0;
  return order;
}

SharedCommunicator window_communicator(Process& process, Communicator& parent) {
  SharedCommunicator comm{new Communicator};
  comm->members = parent.members;
  comm->self = parent.self;
  comm->context = agree_on_context(process, parent.next_team());
  return comm;
}

void check_fits(const char* source, std::size_t bytes, const char* destination, std::size_t room) {
  if (bytes <= room) return;
  fail(MPI_ERR_TYPE, "the {} has {} bytes, and the {} has room for {}", source, bytes, destination,
       room);
}

Scalar scalar_in(const Datatype& type) {
  const PredefinedType* element = find_predefined(type.element());
  return element != nullptr ? element->scalar : Scalar::none;
}

void check_combination(MPI_Op op, const Data& origin, const Data& target) {
  if (op == MPI_REPLACE || op == Change::compare_and_swap) return;
  static_cast<void>(predefined_kernel(op, target.type->element()));
  if (scalar_in(*origin.type) != scalar_in(*target.type))
    fail(MPI_ERR_TYPE, "the origin and the target are made of different predefined types");
}

bool suits_adapter(const Data& target) {
  const Scalar scalar = scalar_in(*target.type);
  if (scalar != Scalar::int64 && scalar != Scalar::uint64) return false;
  if (target.packed_bytes() > sizeof(std::uint64_t)) {
    fail(MPI_ERR_COUNT, "the target's hint {} promises that an accumulate has one element",
         adapter_atomics_hint);
  }
  return reinterpret_cast<std::uintptr_t>(target.memory().data()) % sizeof(std::uint64_t) == 0;
}

std::uint64_t word_in(ConstBytes bytes) {
  std::uint64_t word = 0;
  std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof word)),
                    reinterpret_cast<std::byte*>(&word));
  return word;
}

/// An adapter can only add, and compare and swap. The rest is a loop of swaps, and waits.
Request update_word(Endpoint& endpoint, const Change& change, Bytes fetched, WindowAt at,
                    RemoteAddress place) {
  using Kind = AtomicUpdate::Kind;
  OneSided& engine = endpoint.one_sided();
  const std::uint64_t operand = word_in(change.operand);
  if (change.op == MPI_SUM || change.op == MPI_NO_OP)
    return engine.update({Kind::fetch_add, operand}, fetched, at, place);
  if (change.op == Change::compare_and_swap) {
    const std::uint64_t expected = word_in(change.operand.subspan(sizeof operand));
    return engine.update({Kind::compare_swap, operand, expected}, fetched, at, place);
  }
  std::uint64_t before = 0;
  const Bytes before_bytes = std::as_writable_bytes(std::span{&before, 1});
  AtomicUpdate swap{Kind::compare_swap, operand};
  do {
    swap.expected = before;
    if (change.op != MPI_REPLACE) {
      swap.operand = before;
      predefined_kernel(change.op, change.element)(
          change.operand, std::as_writable_bytes(std::span{&swap.operand, 1}));
    }
    endpoint.wait(engine.update(swap, before_bytes, at, place));
  } while (before != swap.expected);
  std::ranges::copy(before_bytes.first(fetched.size()), fetched.begin());
  return nullptr;
}

}  // namespace

Window::Window(Process& its_process, Communicator& parent, WindowOrder order, MPI_Info info)
    : process(its_process),
      hints(with_hints(process, default_hints(), info, true)),
      comm(window_communicator(process, parent)),
      memory(process, *comm, following(order, hints)),
      epochs(process, *comm, memory.is_shared()) {}

void Window::change_hints(MPI_Info info) {
  hints = with_hints(process, hints, info, false);
}

Rank Window::member(int rank) const {
  if (rank < 0 || rank >= comm->members.size())
    fail(MPI_ERR_RANK, "there is no rank {} in a window of {}", rank, comm->members.size());
  return rank;
}

SharedAccess Window::start(const OneSidedCall& call) {
  // The address is not known yet, and must not look like a null pointer.
  const Data items = process.data(this, call.count, call.type);
  if (call.rank == MPI_PROC_NULL) return nullptr;
  const Rank target = member(call.rank);
  const std::size_t operands = call.op == Change::compare_and_swap ? 2 : 1;
  const std::size_t operand_bytes = call.origin ? call.origin->packed_bytes() : 0;
  const std::size_t fetched_bytes = call.result ? items.packed_bytes() : 0;
  check_fits("origin", operand_bytes / operands, "target", items.packed_bytes());
  if (call.result) check_fits("target", fetched_bytes, "result", call.result->packed_bytes());
  if (operand_bytes > 0) check_combination(call.op, *call.origin, items);
  if (operand_bytes + fetched_bytes == 0) {
    epochs.admit(target);
    return nullptr;
  }
  WindowMemory::Place place = memory.locate(target, call.displacement, items);
  place.adapter_atomics = place.adapter_atomics && call.is_atomic && suits_adapter(place.data);
  epochs.admit(target);

  Endpoint& endpoint = *process.endpoint;
  auto access = std::make_shared<Access>(process, target);
  access->fetched_bytes = fetched_bytes;
  Change change{.target = place.data, .fetched_bytes = fetched_bytes};
  if (operand_bytes > 0) {
    change.op = call.op;
    change.element = items.type->element();
    change.operand = access->staging.input(endpoint, *call.origin);
  }
  const Bytes fetched =
      call.result ? access->staging.output(endpoint, *call.result).first(fetched_bytes) : Bytes{};
  issue(*access, change, place, fetched, call.is_atomic);
  if (access->request == nullptr || access->queued_bytes > 0) access->deliver();
  if (access->request != nullptr) epochs.add(access);
  return access;
}

void Window::issue(Access& access, const Change& change, const WindowMemory::Place& place,
                   Bytes fetched, bool is_atomic) {
  Endpoint& endpoint = *process.endpoint;
  OneSided& engine = endpoint.one_sided();
  const WindowAt at{comm->members[access.target], comm->context};
  const RemoteAddress first{reinterpret_cast<std::uintptr_t>(place.data.memory().data()),
                            place.key};
  if (place.adapter_atomics) {
    access.request = update_word(endpoint, change, fetched, at, first);
  } else if (place.guard != nullptr) {
    if (epochs.is_passive()) process.host.meet_other_ranks();
    change.apply(endpoint, is_atomic ? place.guard : nullptr, fetched);
  } else if (!is_atomic && !memory.is_dynamic() && place.data.is_contiguous()) {
    access.request =
        fetched.empty() ? engine.put(change.operand, at, first) : engine.get(fetched, at, first);
  } else if (!fetched.empty()) {
    access.request = engine.ask(change.encode(endpoint), fetched, at);
  } else {
    std::vector<std::byte> question = change.encode(endpoint);
    access.queued_bytes = question.size();
    access.request = engine.tell(std::move(question), at);
  }
}

}  // namespace pollab::mpi
