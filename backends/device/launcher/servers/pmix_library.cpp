#include "pollab/backends/device/launcher/servers/pmix_library.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <pmix.h>
#include <pmix_server.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>

#include "pollab/backends/device/launcher/servers/pmix_job.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/launch/client_library.hpp"

/// The function `name` of the loaded library, with the type that its header gives it.
#define POLLAB_PMIX_SERVER(name) launch::pmix_library.function<decltype(name)>(#name)

namespace pollab::device {
namespace {

// libevent's EVLOOP_ONCE and EVLOOP_NONBLOCK.
constexpr int await_an_event = 1;
constexpr int never_wait = 2;

/// The library's callbacks carry no pointer of ours.
std::optional<Launcher::Abort> requested_abort;

void check_pmix(pmix_status_t status, const char* action) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
  throw InputError{fmt::format("PMIx cannot {}: {}; set {} to version 4 or later", action,
                               POLLAB_PMIX_SERVER(PMIx_Error_string)(status),
                               launch::pmix_library.variable)};
}

pmix_proc_t process_of(Rank rank) {
  pmix_proc_t process{.rank = static_cast<pmix_rank_t>(rank)};
  std::string_view{job_name}.copy(process.nspace, PMIX_MAX_NSLEN);
  return process;
}

/// All ranks are clients of this one server, so it never needs another's data.
pmix_server_module_t make_callbacks() {
  pmix_server_module_t callbacks{};
  callbacks.abort = [](const pmix_proc_t* caller, void*, int code, auto...) -> pmix_status_t {
    if (!requested_abort) requested_abort = aborted_by(static_cast<Rank>(caller->rank), code);
    return PMIX_OPERATION_SUCCEEDED;
  };
  callbacks.fence_nb = [](const pmix_proc_t*, std::size_t, const pmix_info_t*, std::size_t, char*,
                          std::size_t, pmix_modex_cbfunc_t done, void* context) -> pmix_status_t {
    done(PMIX_SUCCESS, nullptr, 0, context, nullptr, nullptr);
    return PMIX_SUCCESS;
  };
  // Open MPI asks by this call for its folders to be removed.
  callbacks.job_control = [](auto...) -> pmix_status_t { return PMIX_OPERATION_SUCCEEDED; };
  return callbacks;
}

void start_server(const std::filesystem::path& folder) {
  // Its stores in shared memory hold the facts of only one node.
  setenv("PMIX_MCA_gds", "hash", 1);
  setenv("PMIX_MCA_psec", "native", 1);
  setenv("HWLOC_SYNTHETIC", "pu:1", 1);
  setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1);
  PmixFacts facts;
  facts.add(PMIX_SERVER_TMPDIR, folder.string());
  facts.add(PMIX_SYSTEM_TMPDIR, folder.string());
  facts.add(PMIX_SERVER_NSPACE, "pollab-launcher");
  facts.add_rank(PMIX_SERVER_RANK, 0);
  facts.add(PMIX_HOSTNAME, "launcher");
  pmix_server_module_t callbacks = make_callbacks();
  check_pmix(POLLAB_PMIX_SERVER(PMIx_server_init)(&callbacks, facts.data(), facts.size()), "start");
}

void register_job(const JobShape& shape, const std::filesystem::path& folder) {
  PmixFacts facts = describe_job(shape, folder);
  check_pmix(POLLAB_PMIX_SERVER(PMIx_server_register_nspace)(
                 process_of(0).nspace, shape.ranks(), facts.data(), facts.size(), nullptr, nullptr),
             "register the job");
  const auto register_client = POLLAB_PMIX_SERVER(PMIx_server_register_client);
  for (Rank rank = 0; rank < shape.ranks(); ++rank) {
    const pmix_proc_t process = process_of(rank);
    check_pmix(register_client(&process, geteuid(), getegid(), nullptr, nullptr, nullptr),
               "register a rank");
  }
}

std::vector<std::string> variables_from_server(Rank rank) {
  const pmix_proc_t process = process_of(rank);
  char** list = nullptr;
  check_pmix(POLLAB_PMIX_SERVER(PMIx_server_setup_fork)(&process, &list), "prepare a rank");
  std::vector<std::string> variables;
  for (char** entry = list; *entry != nullptr; ++entry) {
    variables.emplace_back(*entry);
    std::free(*entry);
  }
  std::free(list);
  return variables;
}

/// As in PMIX_SERVER_URI4=pollab-launcher.0;tcp4://127.0.0.1:40000
bool is_address(const std::string& variable) {
  return variable.starts_with("PMIX_SERVER_URI");
}

int find_listener(int port) {
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in address{};
    socklen_t length = sizeof address;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &length) == 0 &&
        address.sin_family == AF_INET && ntohs(address.sin_port) == port)
      return descriptor;
  }
  throw InputError{"PMIx does not listen on IPv4; unset the variables PMIX_MCA_ptl*"};
}

}  // namespace

std::string PmixLibrary::absence() {
  if (launch::pmix_library.load() != nullptr) return "";
  return fmt::format("Open MPI needs {}, which does not load; install it, or set {} to its path",
                     launch::pmix_library.file, launch::pmix_library.variable);
}

PmixLibrary::PmixLibrary(const JobShape& shape, const std::filesystem::path& folder)
    : shape_(shape) {
  start_server(folder);
  register_job(shape, folder);
  take_over_event_loop();
  listen_without_tcp();
}

/// A thread of its own would answer in the host's time, and nothing would show when it is idle.
void PmixLibrary::take_over_event_loop() {
  const launch::ClientLibrary& library = launch::pmix_library;
  event_base_ = library.function<void*(const char*)>("pmix_progress_thread_init")(nullptr);
  check_pmix(library.function<pmix_status_t(const char*)>("pmix_progress_thread_pause")(nullptr),
             "stop its thread");
  event_loop_ = library.function<int(void*, int)>("event_base_loop");
  // The request that stopped the thread may still be there, and ends the first of these early.
  run_until_idle();
  run_until_idle();
}

/// TCP may hold bytes back for a while, whereas a local socket has delivered them when `send`
/// returns. PMIx offers only TCP, so its listener is exchanged under the same descriptor.
void PmixLibrary::listen_without_tcp() {
  for (const std::string& variable : variables_from_server(0)) {
    if (is_address(variable)) own_port_ = std::stoi(variable.substr(variable.rfind(':') + 1));
  }
  const int descriptor = find_listener(own_port_);
  const Descriptor former{checked(dup(descriptor), "dup")};
  listener_ =
      Descriptor{checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket")};
  // With only a family, the kernel picks a name, and makes no file.
  const sockaddr family{.sa_family = AF_UNIX};
  checked(bind(listener_.number(), &family, sizeof family.sa_family), "bind");
  checked(listen(listener_.number(), SOMAXCONN), "listen");
  checked(dup3(listener_.number(), descriptor, O_CLOEXEC), "dup3");

  // Later versions accept in the event loop, which must look at its descriptors anew.
  launch::pmix_library.function<int(void*)>("event_reinit")(event_base_);
  // Earlier ones accept in a thread, which wakes from the former socket to find a caller on this.
  std::ignore = open_connection();
  shutdown(former.number(), SHUT_RDWR);
}

Descriptor PmixLibrary::open_connection() const {
  sockaddr_un address{};
  socklen_t length = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  checked(getsockname(listener_.number(), generic, &length), "getsockname");
  Descriptor connection{checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
  checked(::connect(connection.number(), generic, length), "connect");
  return connection;
}

std::vector<std::string> PmixLibrary::variables_for(Rank rank, int port) const {
  std::vector<std::string> variables = variables_from_server(rank);
  for (std::string& variable : variables) {
    if (is_address(variable))
      variable =
          fmt::format("{}://127.0.0.1:{:05}", variable.substr(0, variable.find("://")), port);
    if (variable.starts_with("PMIX_HOSTNAME="))
      variable = "PMIX_HOSTNAME=" + node_name(shape_.layout.node_of(rank));
  }
  return variables;
}

Descriptor PmixLibrary::connect(const std::string& greeting) {
  Descriptor connection = open_connection();
  write_available(connection, greeting);
  while (!connection.await_input(std::chrono::milliseconds{0}))
    event_loop_(event_base_, await_an_event);
  return connection;
}

void PmixLibrary::run_until_idle() {
  event_loop_(event_base_, never_wait);
}

std::optional<Launcher::Abort> PmixLibrary::abort() {
  return requested_abort;
}

}  // namespace pollab::device
