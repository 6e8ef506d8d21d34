#include "pollab/mpi/replay/prepare/simgrid_action.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "pollab/mpi/replay/format/collective.hpp"

namespace pollab::trace {
namespace {

/// By SMPI's number of each predefined datatype, on a 64-bit machine.
constexpr std::int64_t datatype_bytes[] = {8, 4,  1,  2, 8,  4,  1,  8,  1,  1,  2, 4,  8,  8,  16,
                                           4, 1,  1,  2, 4,  8,  1,  2,  4,  8,  8, 16, 32, 8,  8,
                                           8, 16, 16, 8, 8,  8,  16, 16, 4,  4,  8, 16, 8,  16, 16,
                                           4, 2,  4,  8, 16, 32, 1,  8,  16, 32, 0, 0,  1,  8,  8};

constexpr std::pair<std::string_view, Operation> operations[] = {
    {"barrier", Operation::barrier},
    {"bcast", Operation::bcast},
    {"gather", Operation::gather},
    {"gatherv", Operation::gatherv},
    {"scatter", Operation::scatter},
    {"scatterv", Operation::scatterv},
    {"allgather", Operation::allgather},
    {"allgatherv", Operation::allgatherv},
    {"alltoall", Operation::alltoall},
    {"alltoallv", Operation::alltoallv},
    {"reduce", Operation::reduce},
    {"allreduce", Operation::allreduce},
    {"reducescatter", Operation::reduce_scatter},
    {"scan", Operation::scan},
    {"exscan", Operation::exscan}};

std::string in_lower_case(std::string_view word) {
  std::string lower{word};
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

}  // namespace

Action::Action(const Place& its_place, RankLines::Words words, std::int32_t ranks,
               std::int64_t default_item_bytes)
    : place(its_place),
      name(in_lower_case(words.front())),
      words_(words),
      ranks_(static_cast<std::size_t>(ranks)),
      default_item_bytes_(default_item_bytes) {}

void Action::expect(std::size_t least, std::size_t most, const std::string& form) const {
  if (arguments() >= least && arguments() <= most) return;
  place.refuse(fmt::format("{} has {} arguments, and takes {}; is the trace truncated?", name,
                           arguments(), form));
}

double Action::amount(std::size_t argument) const {
  constexpr double most = 1e18;
  const std::string_view word = words_[argument + 1];
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || !(value >= 0 && value <= most))
    place.refuse(fmt::format("\"{:.40}\" is not an amount, such as 1024 or 1e6", word));
  return value;
}

std::int32_t Action::number(std::size_t argument, std::int32_t otherwise) const {
  const std::string_view word = words_[argument + 1];
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size())
    place.refuse(fmt::format("\"{:.40}\" is not a whole number", word));
  return value < 0 ? otherwise : value;
}

std::int64_t Action::item_bytes(std::size_t type_argument) const {
  if (type_argument >= arguments()) return default_item_bytes_;
  const std::int32_t type = number(type_argument, unknown);
  if (type == unknown || type >= std::ssize(datatype_bytes)) {
    place.refuse(
        "its datatype is not a predefined one, and SimGrid does not keep the size of any other; "
        "pollab record does");
  }
  return datatype_bytes[type];
}

std::int64_t Action::bytes(std::size_t count_argument, std::size_t type_argument) const {
  // Far past the limit, which is checked with the other formats', and short of overflow.
  constexpr double most_items = 1e15;
  const auto count = static_cast<std::int64_t>(std::min(amount(count_argument), most_items));
  return count == 0 ? 0 : count * item_bytes(type_argument);
}

std::int32_t Action::root(std::size_t argument) const {
  return argument < arguments() ? number(argument, unknown) : 0;
}

std::optional<Event> Action::message() const {
  const std::string_view blocking = std::string_view{name}.substr(starts_request() ? 1 : 0);
  const bool is_receive = blocking == "recv";
  if (!is_receive && blocking != "send" && blocking != "ssend" && blocking != "bsend")
    return std::nullopt;
  expect(3, 4, "PEER TAG COUNT [TYPE]");
  Event event{is_receive ? Kind::receive : Kind::send};
  if (blocking == "ssend") event.set_form(SendMode::synchronous);
  if (blocking == "bsend") event.set_form(SendMode::buffered);
  // SMPI writes one number for whatever is no rank, and no receive from MPI_PROC_NULL.
  event.peer = number(0, is_receive ? unknown : nobody);
  event.tag = number(1, unknown);
  event.bytes = bytes(2, 3);
  event.address = is_receive ? assumed_receive_address : assumed_send_address;
  event.set(Flag::any_source, event.peer == unknown);
  event.set(Flag::any_tag, event.tag == unknown);
  return event;
}

Action::RequestKey Action::key_of(const Event& message) const {
  const std::int32_t peer = std::max(message.peer, unknown);
  return message.kind == Kind::send ? RequestKey{place.rank, peer, message.tag}
                                    : RequestKey{peer, place.rank, message.tag};
}

Action::RequestKey Action::named_key() const {
  expect(3, 3, "SOURCE DESTINATION TAG");
  return {number(0, unknown), number(1, unknown), number(2, unknown)};
}

std::optional<Action::Collective> Action::collective() const {
  const auto* known = std::ranges::find_if(operations, [&](auto one) { return one.first == name; });
  if (known == std::end(operations)) return std::nullopt;
  Collective call;
  call.event.set_form(known->second);
  call.event.address = assumed_send_address;
  call.event.result_address = assumed_receive_address;
  is_irregular(known->second) ? read_irregular(call) : read_regular(call);
  return call;
}

void Action::read_regular(Collective& call) const {
  Event& event = call.event;
  const auto operation = event.form_as<Operation>();
  const std::size_t roots = has_root(operation) ? 1 : 0;
  if (operation == Operation::barrier) return;
  if (operation == Operation::bcast) {
    expect(1, 3, "COUNT [ROOT [TYPE]]");
    event.peer = root(1);
    event.bytes = bytes(0, 2);
  } else if (operation >= Operation::reduce) {
    expect(2, 3 + roots, roots > 0 ? "COUNT FLOPS [ROOT [TYPE]]" : "COUNT FLOPS [TYPE]");
    call.flops = amount(1);
    if (roots > 0) event.peer = root(2);
    event.bytes = bytes(0, 2 + roots);
    if (event.bytes > 0) event.unit = item_bytes(2 + roots);
  } else {
    expect(2, 4 + roots,
           roots > 0 ? "SENT RECEIVED [ROOT [TYPE TYPE]]" : "SENT RECEIVED [TYPE TYPE]");
    // SMPI always writes both types, and leaves out a count of 0 received.
    const std::size_t counts = arguments() == 3 + roots ? 1 : 2;
    if (roots > 0) event.peer = root(counts);
    const bool by_received = counts == 2 && (operation != Operation::gather || amount(0) == 0) &&
                             (amount(1) > 0 || event.peer != place.rank);
    event.bytes = by_received ? bytes(1, counts + roots + 1) : bytes(0, counts + roots);
  }
}

void Action::add_blocks(Event& event, std::size_t first_argument, std::size_t type_argument) const {
  for (std::size_t member = 0; member < ranks_; ++member)
    event.list.push_back(bytes(first_argument + member, type_argument));
}

void Action::read_irregular(Collective& call) const {
  Event& event = call.event;
  const std::string counts = fmt::format("a count for each of the {} ranks", ranks_);
  switch (event.form_as<Operation>()) {
    case Operation::gatherv:
      expect(ranks_ + 1, ranks_ + 4, "SENT, " + counts + ", [ROOT [TYPE TYPE]]");
      event.peer = root(ranks_ + 1);
      event.bytes = bytes(0, ranks_ + 2);
      if (event.peer == place.rank) add_blocks(event, 1, ranks_ + 3);
      return;
    case Operation::scatterv:
      expect(ranks_ + 1, ranks_ + 4, counts + ", RECEIVED [ROOT [TYPE TYPE]]");
      event.peer = root(ranks_ + 1);
      event.bytes = bytes(ranks_, ranks_ + 3);
      if (event.peer == place.rank) add_blocks(event, 0, ranks_ + 2);
      return;
    case Operation::allgatherv: {
      expect(ranks_ + 1, 2 * ranks_ + 3, "SENT, " + counts + ", [TYPE TYPE]");
      const bool has_only_offsets = arguments() == 2 * ranks_ + 1 && ranks_ > 2;
      return add_blocks(event, 1, has_only_offsets ? arguments() : ranks_ + 2);
    }
    case Operation::alltoallv:
      expect(2 * ranks_ + 2, 2 * ranks_ + 4, "twice a total and " + counts + ", [TYPE TYPE]");
      add_blocks(event, 1, 2 * ranks_ + 2);
      return add_blocks(event, ranks_ + 2, 2 * ranks_ + 3);
    default:
      if (arguments() == 3 && amount(0) == 0 && amount(1) == 0)
        place.refuse(cannot_replay("MPI_Reduce_scatter_block, whose size SimGrid does not keep"));
      expect(ranks_ + 1, ranks_ + 2, counts + ", FLOPS [TYPE]");
      call.flops = amount(ranks_);
      event.unit = item_bytes(ranks_ + 1);
      add_blocks(event, 0, ranks_ + 1);
  }
}

}  // namespace pollab::trace
