// Making and freeing communicators. Only their members are kept, and not how those were chosen.
#include "pollab/mpi/record/intercept.hpp"

namespace pollab::record {
namespace {

using trace::Making;

void record_making(Recorder& recorder, trace::Event& event, Making making, Handle parent,
                   const void* made) {
  event.set_form(making);
  event.comm = recorder.communicator(parent).number;
  if (const Handle handle = recorder.mpi.handle_at(made); handle != recorder.mpi.no_comm) {
    const Communicator comm = describe_communicator(handle, recorder.communicator_numbers.take());
    recorder.communicators[handle] = comm;
    event.request = comm.number;
    event.unit = comm.size;
    event.list = recorder.members_of(handle, false);
    if (comm.is_inter) {
      const std::vector<std::int64_t> remote = recorder.members_of(handle, true);
      event.list.insert(event.list.end(), remote.begin(), remote.end());
    }
  }
  recorder.post(event);
}

/// The parent is the first argument, and the new communicator goes to the last.
template <Making making, std::size_t arguments>
void on_making(Call& call, Handle parent) {
  trace::Event event{trace::Kind::make_comm};
  if (making == Making::create_group) event.tag = argument<int>(call, 2);
  if (call.forward())
    record_making(*call.recorder, event, making, parent,
                  argument<const void*>(call, arguments - 1));
}

void on_intercomm(Call& call, Handle local, int leader, Handle bridge, int other_leader, int tag,
                  const void* made) {
  if (!call.forward()) return;
  Recorder& recorder = *call.recorder;
  trace::Event event{trace::Kind::make_comm};
  event.peer = leader;
  event.tag = tag;
  if (recorder.communicator(local).self == leader) {
    event.address = recorder.communicator(bridge).number;
    event.result_address = other_leader;
  }
  record_making(recorder, event, Making::intercomm, local, made);
}

void on_free_comm(Call& call, const void* variable) {
  Recorder& recorder = *call.recorder;
  const auto found = recorder.communicators.find(recorder.mpi.handle_at(variable));
  if (!call.forward() || found == recorder.communicators.end()) return;
  trace::Event event{trace::Kind::free_comm};
  event.comm = found->second.number;
  recorder.communicators.erase(found);
  recorder.communicator_numbers.give_back(event.comm);
  recorder.post(event);
}

}  // namespace

#define POLLAB_INTERCEPT_MAKING(name, arguments, making) \
  POLLAB_INTERCEPT(name, arguments, on_making<Making::making, arguments>)

POLLAB_INTERCEPT_MAKING(Comm_dup, 2, dup);
POLLAB_INTERCEPT_MAKING(Comm_dup_with_info, 3, dup);
POLLAB_INTERCEPT_MAKING(Comm_split, 4, split);
POLLAB_INTERCEPT_MAKING(Comm_split_type, 5, split);
POLLAB_INTERCEPT_MAKING(Comm_create, 3, create);
POLLAB_INTERCEPT_MAKING(Comm_create_group, 4, create_group);
POLLAB_INTERCEPT_MAKING(Cart_create, 6, create);
POLLAB_INTERCEPT_MAKING(Cart_sub, 3, create);
POLLAB_INTERCEPT_MAKING(Graph_create, 6, create);
POLLAB_INTERCEPT_MAKING(Dist_graph_create, 9, create);
POLLAB_INTERCEPT_MAKING(Dist_graph_create_adjacent, 10, create);
POLLAB_INTERCEPT_MAKING(Intercomm_merge, 3, merge);
POLLAB_INTERCEPT(Intercomm_create, 6, on_intercomm);
POLLAB_INTERCEPT(Comm_free, 1, on_free_comm);
POLLAB_INTERCEPT(Comm_disconnect, 1, on_free_comm);

}  // namespace pollab::record
