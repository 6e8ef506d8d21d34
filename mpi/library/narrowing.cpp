#include "pollab/mpi/library/narrowing.hpp"

#include "pollab/mpi/io/file.hpp"

namespace pollab::mpi {

int Narrowing::apply() {
  bool is_narrow = true;
  for (std::size_t place = 0; place < changes_.size(); ++place) {
    is_narrow &= changes_[place] == Change::none ||
                 (changes_[place] == Change::value && std::in_range<int>(arguments_[place]));
  }
  if (is_narrow) return MPI_SUCCESS;

  const auto body = [&](Process& process) {
    try {
      for (std::size_t place = 0; place < changes_.size(); ++place) narrow(process, place);
    } catch (Error& error) {
      error.window = static_cast<MPI_Win>(argument("win").value_or(MPI_WIN_NULL));
      if (const auto file = argument("fh")) error.file = reinterpret_cast<MPI_File>(*file);
      throw;
    }
  };
  return call(static_cast<MPI_Comm>(argument("comm").value_or(MPI_COMM_NULL)), body, function_);
}

void Narrowing::deliver_result() const {
  if (large_result_ != nullptr) *large_result_ = result_;
}

void Narrowing::narrow(const Process& process, std::size_t place) {
  std::intptr_t& given = arguments_[place];
  if (changes_[place] == Change::value) {
    given = narrowed(given, place);
  } else if (changes_[place] == Change::list && given != 0) {
    const std::span large{reinterpret_cast<const MPI_Count*>(given),
                          length_of_list(process, place)};
    std::vector<int>& list = lists_.emplace_back();
    for (const MPI_Count number : large) list.push_back(narrowed(number, place));
    given = reinterpret_cast<std::intptr_t>(list.data());
  } else if (changes_[place] == Change::result && given != 0) {
    large_result_ = reinterpret_cast<MPI_Count*>(given);
    if (name_at(place) == "position") result_ = narrowed(*large_result_, place);
    given = reinterpret_cast<std::intptr_t>(&result_);
  }
}

int Narrowing::narrowed(MPI_Count number, std::size_t place) const {
  if (std::in_range<int>(number)) return static_cast<int>(number);
  fail(MPI_ERR_COUNT, "{} in {} does not fit in an int; use fewer items of a larger datatype",
       number, name_at(place));
}

/// Zero where MPI ignores the list, since it may then point anywhere.
std::size_t Narrowing::length_of_list(const Process& process, std::size_t place) const {
  const std::optional<std::intptr_t> handle = argument("comm");
  if (!handle) return checked_count(argument("ndims").value_or(argument("count").value_or(0)));

  const Communicator& comm = process.communicator(static_cast<MPI_Comm>(*handle));
  const bool is_outgoing = name_at(place).starts_with('s');
  if (std::string_view{function_}.find("eighbor_") != std::string_view::npos) {
    if (comm.graph) return (is_outgoing ? comm.graph->out : comm.graph->in).ranks.size();
    return comm.grid ? 2 * comm.grid->size() : 0;
  }
  if (const auto root = argument("root"); root && *root != (comm.remote ? MPI_ROOT : comm.self))
    return 0;
  if (is_outgoing && argument("sendbuf") == reinterpret_cast<std::intptr_t>(MPI_IN_PLACE)) return 0;
  return static_cast<std::size_t>((argument("op") ? comm.members : comm.peers()).size());
}

std::string_view Narrowing::name_at(std::size_t place) const {
  std::string_view rest = parameters_;
  for (; place > 0; --place) rest.remove_prefix(rest.find(',') + 1);
  rest = rest.substr(0, rest.find_first_of(",[)"));
  return rest.substr(rest.rfind(' ') + 1);
}

std::optional<std::intptr_t> Narrowing::argument(std::string_view name) const {
  for (std::size_t place = 0; place < arguments_.size(); ++place) {
    if (name_at(place) == name) return arguments_[place];
  }
  return std::nullopt;
}

}  // namespace pollab::mpi
