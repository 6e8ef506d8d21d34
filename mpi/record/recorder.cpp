#include "pollab/mpi/record/recorder.hpp"

#include <numeric>

namespace pollab::record {
namespace {

RankFile open_rank_file(const SiteMpi& mpi, const std::string& folder, unsigned long long run) {
  const Communicator world = describe_communicator(mpi.world, trace::world_comm);
  return {folder, world.self, world.size, run};
}

}  // namespace

Communicator describe_communicator(Handle comm, std::int32_t number) {
  static const Query size{"PMPI_Comm_size"};
  static const Query rank{"PMPI_Comm_rank"};
  static const Query is_inter{"PMPI_Comm_test_inter"};
  return {number, size.of(comm), rank.of(comm), is_inter.of(comm) != 0};
}

Recorder::Recorder(const SiteMpi& its_mpi, const std::string& folder, unsigned long long run)
    : mpi(its_mpi),
      events([this](trace::Event& event) { file_.append(event); }),
      file_(open_rank_file(mpi, folder, run)) {
  communicators[mpi.world] = describe_communicator(mpi.world, trace::world_comm);
  communicators[mpi.self] = {.number = trace::self_comm};
}

void Recorder::post(trace::Event& event, Word request) {
  if (request != 0) {
    event.request = requests.add(
        {.handle = mpi.handle_at(reinterpret_cast<const void*>(request)),
         .variable = request,
         .is_wildcard = event.has(trace::Flag::any_source) || event.has(trace::Flag::any_tag)});
  }
  events.add(event);
}

void Recorder::name_call(trace::Kind kind, const std::string& name) {
  if (!named_calls_.insert(name).second) return;
  trace::Event event{kind};
  event.text = name;
  events.add(event);
}

void Recorder::finish() {
  trace::Event end{trace::Kind::end};
  events.add(end);
  file_.finish();
}

Communicator Recorder::communicator(Handle handle) {
  if (const auto found = communicators.find(handle); found != communicators.end())
    return found->second;
  name_call(trace::Kind::call_unknown, "a call on a communicator from outside MPI_COMM_WORLD");
  return {};
}

std::vector<std::int64_t> Recorder::members_of(Handle comm, bool remote) const {
  static const Query own_group{"PMPI_Comm_group"};
  static const Query remote_group{"PMPI_Comm_remote_group"};
  static const Query size{"PMPI_Group_size"};
  static const Query translate{"PMPI_Group_translate_ranks"};
  static const Query free_group{"PMPI_Group_free"};
  Word group = 0;
  Word world = 0;
  (remote ? remote_group : own_group)(comm, &group);
  own_group(mpi.world, &world);
  std::vector<int> ranks(static_cast<std::size_t>(size.of(mpi.handle_at(&group))));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> in_world(ranks.size());
  translate(mpi.handle_at(&group), static_cast<int>(ranks.size()), ranks.data(),
            mpi.handle_at(&world), in_world.data());
  free_group(&group);
  free_group(&world);
  return {in_world.begin(), in_world.end()};
}

}  // namespace pollab::record
