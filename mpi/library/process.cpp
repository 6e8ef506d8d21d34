#include "pollab/mpi/library/process.hpp"

#include <algorithm>
#include <utility>

#include "pollab/mpi/library/message_path.hpp"
#include "pollab/mpi/library/tools.hpp"

namespace pollab::mpi {
namespace {

SharedCommunicator predefined_communicator(Process& process, MPI_Comm handle, const char* name,
                                           const Members& members) {
  SharedCommunicator comm{new Communicator};
  comm->members = members;
  comm->self = members.find(process.endpoint->rank());
  comm->context = process.next_context;
  comm->handle = handle;
  comm->name = name;
  process.next_context += Communicator::contexts_used;
  return comm;
}

}  // namespace

void Process::initialize(int required_thread_level) {
  if (initialized) fail(MPI_ERR_OTHER, "MPI has already been initialized");
  // A simulated rank's further threads run outside the simulation.
  const int highest_level = host.shares_process ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE;
  thread_level = std::clamp(required_thread_level, MPI_THREAD_SINGLE, highest_level);
  if (thread_level == MPI_THREAD_MULTIPLE) threads = host.join_with_threads();
  endpoint = threads != nullptr ? threads : &host.join();
  initialized = true;
  main_thread = pthread_self();
  world =
      predefined_communicator(*this, MPI_COMM_WORLD, "MPI_COMM_WORLD", {endpoint->size(), 0, 1});
  self = predefined_communicator(*this, MPI_COMM_SELF, "MPI_COMM_SELF", {1, endpoint->rank(), 1});
  region.open(*endpoint);
  if (threads != nullptr) host.hears_calls = true;
}

void Process::finalize() {
  delete_attributes(*this, holder_of(*self));
  delete_attributes(*this, holder_of(*world));
  close_endpoint();
}

void Process::finalize_at_exit() {
  if (threads != nullptr) {
    // For good, since the process is ending. The engine cannot be taken from a thread that waits.
    threads->enter();
    if (threads->has_waiters()) return;
  }
  fmt::print(stderr, "warning: rank {} exited without calling MPI_Finalize\n", endpoint->rank());
  close_endpoint();
}

void Process::visit_working_set(const MemoryVisitor& visit) const {
  visit_for_any_call(visit);
  requests.visit_working_set(visit);
  visit(&orphans, sizeof(decltype(orphans)));
  visit(&awaited, sizeof(decltype(awaited)));
  visit(awaited.data(), std::min(awaited.size(), std::size_t{16}) * sizeof(Request));
}

void Process::visit_testing_set(const MemoryVisitor& visit) const {
  visit_for_any_call(visit);
  visit(&requests, sizeof requests);
  visit(&tested, sizeof tested);
  visit(tested.handles.data(), std::span{tested.handles}.size_bytes());
}

void Process::visit_for_any_call(const MemoryVisitor& visit) const {
  visit(this, 2 * sizeof requests + sizeof world);
  if (!world) return;
  const auto* last = reinterpret_cast<const char*>(&world->remote + 1);
  visit(world.get(), static_cast<std::size_t>(last - reinterpret_cast<const char*>(world.get())));
}

void Process::close_endpoint() {
  send_buffer.detach(*endpoint);
  for (const PendingCall& orphan : orphans) {
    if (orphan.kind == PendingCall::Kind::send) endpoint->wait_all({&orphan.request, 1});
  }
  region.close(*endpoint);

  endpoint->finalize();
  conclude_orphans();
  if (tools) tools->look(*endpoint);
  RankReport report = region.total();
  report.footprint = endpoint->footprint();
  report.node = endpoint->node_of(endpoint->rank());
  endpoint = nullptr;
  host.finish(report.encode());
}

Communicator& Process::intracommunicator(MPI_Comm handle) const {
  Communicator& comm = communicator(handle);
  if (comm.remote) fail(MPI_ERR_COMM, "it cannot be an intercommunicator");
  return comm;
}

const Datatype& Process::committed_type(MPI_Datatype handle) const {
  const MadeType& made = types.at(handle);
  if (!made.committed) fail(MPI_ERR_TYPE, "the datatype needs MPI_Type_commit first");
  return *made.layout;
}

void Process::check_special_buffer(const Data& items) {
  if (items.packed_bytes() == 0) return;
  if (items.address != 0) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
  // MPI_BOTTOM is null too, but goes with a datatype of absolute addresses.
  if (items.type->true_bounds().lower == 0) fail(MPI_ERR_BUFFER, "the buffer is a null pointer");
}

ErrorHandler Process::error_handler(MPI_Errhandler handle) const {
  const bool predefined =
      handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_RETURN || handle == MPI_ERRORS_ABORT;
  if (predefined) return {};
  if (const ErrorHandler* own = error_handlers.find(handle)) return *own;
  fail(MPI_ERR_ARG, "{:#x} is not an error handler", static_cast<unsigned>(handle));
}

Construction::Part Process::keep_type(MPI_Datatype handle) const {
  return {handle, find_predefined(handle) != nullptr ? MadeType{} : types.at(handle)};
}

MPI_Datatype Process::hand_out(const Construction::Part& kept) {
  const bool predefined = !kept.made.construction || kept.made.construction->is_predefined();
  return predefined ? kept.handle : types.add(kept.made);
}

// Inlined, it would take the registers of every call that completes a request.
[[gnu::noinline]] void Process::conclude_orphans() {
  // Set aside, since concluding one would come back here.
  std::vector<PendingCall> waiting = std::exchange(orphans, {});
  for (PendingCall& orphan : waiting) {
    if (orphan.is_complete(*endpoint)) orphan.conclude(*this, MPI_STATUS_IGNORE);
  }
  std::erase_if(waiting,
                [](const PendingCall& one) { return one.kind == PendingCall::Kind::inactive; });
  orphans = std::move(waiting);
}

}  // namespace pollab::mpi
