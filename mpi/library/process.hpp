// Everything that the library knows about one rank. In the simulator there are thousands.
#pragma once

#include <pthread.h>

#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pollab/mpi/host/host.hpp"
#include "pollab/mpi/library/error_codes.hpp"
#include "pollab/mpi/library/handle_table.hpp"
#include "pollab/mpi/library/pending_call.hpp"
#include "pollab/mpi/library/region.hpp"
#include "pollab/mpi/library/send_buffer.hpp"
#include "pollab/mpi/library/shared_endpoint.hpp"

namespace pollab::mpi {

struct Construction;
struct File;
class Representation;
struct Tools;
class Window;

struct MadeType {
  SharedDatatype layout;
  bool committed = false;
  std::shared_ptr<const Construction> construction;
};

/// The call that made a datatype, as MPI_Type_get_contents gives it back.
struct Construction {
  struct Part {
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    /// Kept, since the program may free the handle. Empty for a predefined type.
    MadeType made;
  };

  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<Part> parts;

  /// The types of MPI_Type_create_f90_real and its like count as predefined.
  [[nodiscard]] bool is_predefined() const {
    return combiner >= MPI_COMBINER_F90_REAL && combiner <= MPI_COMBINER_F90_INTEGER;
  }
};

/// All are null in a predefined one.
struct ErrorHandler {
  MPI_Comm_errhandler_function* for_communicator = nullptr;
  MPI_File_errhandler_function* for_file = nullptr;
  MPI_Win_errhandler_function* for_window = nullptr;

  [[nodiscard]] bool is_predefined() const {
    return for_communicator == nullptr && for_file == nullptr && for_window == nullptr;
  }
};

struct UserOperation {
  MPI_User_function* function = nullptr;
  bool commutative = false;
  /// Made by MPI_Op_create_c, so the function's count is an MPI_Count.
  bool has_large_count = false;
};

/// The datatype of a reduction whose function the calling thread is running.
struct Operand {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  const SharedDatatype* layout = nullptr;
};

struct ClaimedMessage {
  Message message = nullptr;
  SharedCommunicator comm;
};

using Info = std::vector<std::pair<std::string, std::string>>;

struct Process final : LibraryState {
  explicit Process(Host& its_host) : host(its_host) {}

  Host& host;
  /// Set from MPI_Init to MPI_Finalize.
  Endpoint* endpoint = nullptr;
  /// The same endpoint, under MPI_THREAD_MULTIPLE.
  SharedEndpoint* threads = nullptr;
  bool initialized = false;
  int thread_level = MPI_THREAD_SINGLE;
  pthread_t main_thread{};

  SharedCommunicator world;
  SharedCommunicator self;
  /// No communicator of this rank has used this context, or any above it.
  Context next_context = 0;
  /// How many of the contexts that are this rank's alone it has handed out.
  Context own_contexts = 0;

  HandleTable<PendingCall, MPI_REQUEST_NULL, MPI_ERR_REQUEST> requests;
  HandleTable<SharedCommunicator, MPI_COMM_NULL, MPI_ERR_COMM> communicators;
  HandleTable<MadeType, MPI_DATATYPE_NULL, MPI_ERR_TYPE> types;
  HandleTable<Members, MPI_GROUP_NULL, MPI_ERR_GROUP> groups;
  HandleTable<UserOperation, MPI_OP_NULL, MPI_ERR_OP> operations;
  HandleTable<ClaimedMessage, MPI_MESSAGE_NULL, MPI_ERR_REQUEST> messages;
  HandleTable<Info, MPI_INFO_NULL, MPI_ERR_INFO> infos;
  // Communicators go on using these two after the program has freed them, so they stay.
  HandleTable<ErrorHandler, MPI_ERRHANDLER_NULL, MPI_ERR_ARG> error_handlers;
  HandleTable<AttributeKey, MPI_KEYVAL_INVALID, MPI_ERR_KEYVAL> keys;
  std::map<MPI_Datatype, std::string> type_names;
  std::map<MPI_Datatype, Attributes> type_attributes;
  /// By their combiner and its integers.
  std::map<std::pair<int, std::vector<int>>, MPI_Datatype> fortran_types;
  /// An MPI_File is one of these handles, cast to a pointer.
  HandleTable<std::shared_ptr<File>, 0x10000000, MPI_ERR_FILE> files;
  /// That of the null file, which new files inherit.
  MPI_Errhandler file_error_handler = MPI_ERRORS_RETURN;
  HandleTable<std::shared_ptr<Window>, MPI_WIN_NULL, MPI_ERR_WIN> windows;
  /// Those of MPI_Register_datarep, by name.
  std::map<std::string, std::shared_ptr<const Representation>, std::less<>> representations;
  ErrorCodes error_codes;
  /// Made by the first MPI_T_init_thread.
  std::shared_ptr<Tools> tools;

  SendBuffer send_buffer;
  /// Requests that the program has freed, whose packed copies are still in use.
  std::vector<PendingCall> orphans;
  /// Communicators that the program has freed, which another thread's wait may still use.
  std::vector<SharedCommunicator> freed_under_waiters;
  /// Room for the list that a wait or a test hands to the engine.
  std::vector<Request> awaited;
  /// The last list of plain requests that was tested as a whole, as a loop will again.
  struct TestedList {
    std::vector<MPI_Request> handles;
    std::vector<Request> incomplete;
    std::uint64_t removals = 0;     ///< Those of `requests` at the time.
    std::uint64_t completions = 0;  ///< The endpoint's count, at the last look.
  } tested;
  /// The sizes of what MPI_Alloc_mem has handed out.
  std::map<void*, std::size_t> allocations;
  Region region;
  /// What the current call threw, on its way out of the `catch`.
  std::exception_ptr failure;

  void initialize(int required_thread_level);
  void finalize();
  void finalize_at_exit() override;
  void visit_working_set(const MemoryVisitor& visit) const override;
  void visit_testing_set(const MemoryVisitor& visit) const override;

  [[nodiscard]] Communicator& communicator(MPI_Comm handle) const {
    if (handle == MPI_COMM_WORLD) [[likely]]
      return *world;
    return handle == MPI_COMM_SELF ? *self : *communicators.at(handle);
  }
  [[nodiscard]] Communicator& intracommunicator(MPI_Comm handle) const;
  [[nodiscard]] Members group(MPI_Group handle) const {
    return handle == MPI_GROUP_EMPTY ? Members{} : groups.at(handle);
  }
  MPI_Group add_group(Members members) {
    return members.size() == 0 ? MPI_GROUP_EMPTY : groups.add(std::move(members));
  }

  /// Throws unless it is a datatype.
  const SharedDatatype& type(MPI_Datatype handle) const {
    const PredefinedType* predefined = find_predefined(handle);
    if (predefined != nullptr) return predefined->layout;
    const bool is_operand = operand.layout != nullptr && operand.handle == handle;
    return is_operand ? *operand.layout : types.at(handle).layout;
  }
  /// Checks the three arguments that describe a buffer.
  [[nodiscard]] Data data(const void* buffer, MPI_Count count, MPI_Datatype handle) const {
    const PredefinedType* predefined = find_predefined(handle);
    const Data items{reinterpret_cast<std::uintptr_t>(buffer), checked_count(count),
                     predefined != nullptr ? predefined->layout.get() : &committed_type(handle)};
    if (buffer == nullptr || buffer == MPI_IN_PLACE) [[unlikely]]
      check_special_buffer(Data{items});
    return items;
  }

  /// Runs a function of the program's. Other threads may call the library meanwhile.
  template <class Function, class... Arguments>
  auto call_back(Function* function, Arguments... arguments) {
    host.enter_callback();
    const auto leave = [](Host* entered) { entered->leave_callback(); };
    const std::unique_ptr<Host, decltype(leave)> until_return{&host};
    return function(arguments...);
  }

  /// The same for a reduction's function. That runs inside the engine, which no other thread may
  /// enter meanwhile.
  template <class... Arguments>
  void call_reduction(MPI_User_function* function, Operand its_operand, Arguments... arguments) {
    if (host.shares_process) return call_back(function, arguments...);
    const SharedEndpoint::InsideEngine inside;
    const Operand outer = std::exchange(operand, its_operand);
    function(arguments...);
    operand = outer;
  }

  /// Throws unless it is an error handler.
  ErrorHandler error_handler(MPI_Errhandler handle) const;
  /// A datatype, in a form that outlasts its handle.
  [[nodiscard]] Construction::Part keep_type(MPI_Datatype handle) const;
  /// A handle that the program has to free, unless the type is predefined.
  [[nodiscard]] MPI_Datatype hand_out(const Construction::Part& kept);

  void conclude_orphans();
  /// The program may take any completion as proof that a receive which it freed has its data.
  void note_completion() {
    if (!orphans.empty()) [[unlikely]]
      conclude_orphans();
  }

 private:
  /// The function may ask for its size on a progress thread, while the program changes `types`.
  static inline constinit thread_local Operand operand;

  void close_endpoint();
  void visit_for_any_call(const MemoryVisitor& visit) const;
  [[nodiscard]] const Datatype& committed_type(MPI_Datatype handle) const;
  static void check_special_buffer(const Data& items);
};

}  // namespace pollab::mpi
