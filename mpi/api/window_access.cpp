// Puts, gets and accumulates, and the epochs that they need.
#include <array>
#include <cstring>

#include "pollab/mpi/window/window.hpp"

namespace pollab::mpi {
namespace {

/// Three arguments that describe one of the program's buffers.
struct BufferArguments {
  const void* address = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};
using MaybeBuffer = std::optional<BufferArguments>;

/// With a `request`, even one that points nowhere, it is the form that hands one out.
int access_window(MPI_Win win, OneSidedCall what, MaybeBuffer origin, MaybeBuffer result,
                  std::optional<MPI_Request*> request = {},
                  const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Window& window) {
    Process& process = window.process;
    if (request) required(*request) = MPI_REQUEST_NULL;
    if (what.op < MPI_MAX || what.op > (result ? MPI_NO_OP : MPI_REPLACE))
      fail(MPI_ERR_OP, "it takes a predefined reduction{} MPI_REPLACE",
           result ? ", MPI_NO_OP or" : " or");
    if (origin && what.op != MPI_NO_OP)
      what.origin = process.data(origin->address, origin->count, origin->type);
    if (result) what.result = process.data(result->address, result->count, result->type);
    if (request && what.rank != MPI_PROC_NULL && !window.epochs.is_passive())
      fail(MPI_ERR_RMA_SYNC, "it needs MPI_Win_lock or MPI_Win_lock_all first");
    SharedAccess access = window.start(what);
    if (!request) return;
    // Its wait will make no pass, and a loop of them may be watching for what this rank must serve.
    if (access && access->request == nullptr) process.endpoint->progress();
    **request = process.requests.add_with([&](PendingCall& pending) {
      pending.kind = PendingCall::Kind::one_sided;
      pending.request = access ? access->request : nullptr;
      pending.access = std::move(access);
    });
  };
  return call_for_window(win, body, name);
}

/// Runs `body(epochs, member)`, unless the rank is MPI_PROC_NULL.
template <class Function>
int call_for_member(MPI_Win win, int rank, const Function& body,
                    const char* name = __builtin_FUNCTION()) {
  const auto unless_nobody = [&](Window& window) {
    if (rank != MPI_PROC_NULL) body(window.epochs, window.member(rank));
  };
  return call_for_window(win, unless_nobody, name);
}

}  // namespace

extern "C" {

int PMPI_Put(const void* origin, int count, MPI_Datatype type, int rank, MPI_Aint displacement,
             int target_count, MPI_Datatype target_type, MPI_Win win) {
  return access_window(win, {rank, displacement, target_count, target_type, MPI_REPLACE, false},
                       BufferArguments{origin, count, type}, {});
}

int PMPI_Rput(const void* origin, int count, MPI_Datatype type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
  return access_window(win, {rank, displacement, target_count, target_type, MPI_REPLACE, false},
                       BufferArguments{origin, count, type}, {}, request);
}

int PMPI_Get(void* origin, int count, MPI_Datatype type, int rank, MPI_Aint displacement,
             int target_count, MPI_Datatype target_type, MPI_Win win) {
  return access_window(win, {rank, displacement, target_count, target_type, MPI_NO_OP, false}, {},
                       BufferArguments{origin, count, type});
}

int PMPI_Rget(void* origin, int count, MPI_Datatype type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request) {
  return access_window(win, {rank, displacement, target_count, target_type, MPI_NO_OP, false}, {},
                       BufferArguments{origin, count, type}, request);
}

int PMPI_Accumulate(const void* origin, int count, MPI_Datatype type, int rank,
                    MPI_Aint displacement, int target_count, MPI_Datatype target_type, MPI_Op op,
                    MPI_Win win) {
  return access_window(win, {rank, displacement, target_count, target_type, op},
                       BufferArguments{origin, count, type}, {});
}

int PMPI_Raccumulate(const void* origin, int count, MPI_Datatype type, int rank,
                     MPI_Aint displacement, int target_count, MPI_Datatype target_type, MPI_Op op,
                     MPI_Win win, MPI_Request* request) {
  return access_window(win, {rank, displacement, target_count, target_type, op},
                       BufferArguments{origin, count, type}, {}, request);
}

int PMPI_Get_accumulate(const void* origin, int count, MPI_Datatype type, void* result,
                        int result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                        int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win) {
  return access_window(win, {rank, displacement, target_count, target_type, op},
                       BufferArguments{origin, count, type},
                       BufferArguments{result, result_count, result_type});
}

int PMPI_Rget_accumulate(const void* origin, int count, MPI_Datatype type, void* result,
                         int result_count, MPI_Datatype result_type, int rank,
                         MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                         MPI_Op op, MPI_Win win, MPI_Request* request) {
  return access_window(win, {rank, displacement, target_count, target_type, op},
                       BufferArguments{origin, count, type},
                       BufferArguments{result, result_count, result_type}, request);
}

int PMPI_Fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank,
                      MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  return access_window(win, {rank, displacement, 1, type, op}, BufferArguments{origin, 1, type},
                       BufferArguments{result, 1, type});
}

int PMPI_Compare_and_swap(const void* origin, const void* compared, void* result, MPI_Datatype type,
                          int rank, MPI_Aint displacement, MPI_Win win) {
  return call_for_window(win, [&](Window& window) {
    const Process& process = window.process;
    const PredefinedType* element = find_predefined(type);
    if (element == nullptr || element->scalar == Scalar::none || element->scalar > Scalar::uint64)
      fail(MPI_ERR_TYPE, "it takes a predefined type of integer, a logical or MPI_BYTE");
    std::array<std::uint64_t, 2> room{};
    const std::size_t bytes = element->basic_bytes;
    auto* operands = reinterpret_cast<std::byte*>(room.data());
    std::memcpy(operands, process.data(origin, 1, type).memory().data(), bytes);
    std::memcpy(operands + bytes, process.data(compared, 1, type).memory().data(), bytes);
    window.start({rank, displacement, 1, type, Change::compare_and_swap, true,
                  process.data(operands, 2, type), process.data(result, 1, type)});
  });
}

int PMPI_Win_fence(int assertions, MPI_Win win) {
  return call_for_window(win, [&](Window& window) { window.epochs.fence(assertions); });
}

int PMPI_Win_post(MPI_Group group, int assertions, MPI_Win win) {
  return call_for_window(
      win, [&](Window& window) { window.epochs.post(window.process.group(group), assertions); });
}

int PMPI_Win_start(MPI_Group group, int assertions, MPI_Win win) {
  return call_for_window(
      win, [&](Window& window) { window.epochs.start(window.process.group(group), assertions); });
}

int PMPI_Win_complete(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.complete(); });
}

int PMPI_Win_wait(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.end_exposure(true); });
}

int PMPI_Win_test(MPI_Win win, int* flag) {
  return call_for_window(win, [&](Window& window) {
    int& has_ended = required(flag);
    has_ended = window.epochs.end_exposure(false);
  });
}

int PMPI_Win_lock(int kind, int rank, int assertions, MPI_Win win) {
  return call_for_member(win, rank, [&](Epochs& epochs, Rank member) {
    if (kind != MPI_LOCK_SHARED && kind != MPI_LOCK_EXCLUSIVE)
      fail(MPI_ERR_LOCKTYPE, "{} is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", kind);
    epochs.lock(member, kind == MPI_LOCK_SHARED ? LockMode::shared : LockMode::exclusive,
                assertions);
  });
}

int PMPI_Win_unlock(int rank, MPI_Win win) {
  return call_for_member(win, rank, [](Epochs& epochs, Rank member) { epochs.unlock(member); });
}

int PMPI_Win_lock_all(int assertions, MPI_Win win) {
  return call_for_window(win, [&](Window& window) { window.epochs.lock_all(assertions); });
}

int PMPI_Win_unlock_all(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.unlock_all(); });
}

int PMPI_Win_flush(int rank, MPI_Win win) {
  return call_for_member(win, rank, [](Epochs& epochs, Rank member) { epochs.flush(member); });
}

int PMPI_Win_flush_all(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.flush(any_source); });
}

int PMPI_Win_flush_local(int rank, MPI_Win win) {
  return call_for_member(win, rank,
                         [](Epochs& epochs, Rank member) { epochs.flush_locally(member); });
}

int PMPI_Win_flush_local_all(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.flush_locally(any_source); });
}

int PMPI_Win_sync(MPI_Win win) {
  return call_for_window(win, [](Window& window) { window.epochs.sync(); });
}

}  // extern "C"
}  // namespace pollab::mpi
