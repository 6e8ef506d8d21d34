#include "pollab/backends/device/launcher/environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <initializer_list>
#include <regex>
#include <string_view>

namespace pollab::device {
namespace {

using Variables = std::initializer_list<std::pair<const char*, const char*>>;

bool is_from_a_launcher(std::string_view entry) {
  return (entry.starts_with("PMIX_") && !entry.starts_with("PMIX_MCA_")) ||
         entry.starts_with("PMI_") || entry.starts_with("OMPI_COMM_WORLD_");
}

void add_defaults(Environment& environment, Variables variables) {
  for (const auto& [name, value] : variables) environment.set_default(name, value);
}

/// Naming each framework's components also spares every rank from loading the others.
void add_open_mpi_defaults(Environment& environment, OpenMpiTransport transport) {
  add_defaults(environment, {{"OMPI_MCA_ess", "pmi"},
                             // Its other personalities look for mpirun or Slurm.
                             {"OMPI_MCA_schizo", "ompi"},
                             {"OMPI_MCA_orte_externally_bound", "1"},
                             {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                             {"OMPI_MCA_coll", "^sm,monitoring,hcoll,ucc"},
                             {"OMPI_MCA_btl_openib_allow_ib", "1"},
                             {"OMPI_MCA_btl_openib_cpc_include", "udcm"},
                             {"OMPI_MCA_btl_openib_warn_no_device_params_found", "0"},
                             {"OMPI_MCA_btl_openib_warn_default_gid_prefix", "0"},
                             {"OMPI_MCA_pml_ucx_tls", "any"},
                             {"OMPI_MCA_pml_ucx_devices", "any"}});
  if (transport == OpenMpiTransport::ucx) {
    add_defaults(environment, {{"OMPI_MCA_pml", "ucx"},
                               {"OMPI_MCA_btl", "self"},
                               {"OMPI_MCA_osc", "^rdma,pt2pt,monitoring"}});
  } else {
    add_defaults(environment, {{"OMPI_MCA_pml", "ob1"},
                               {"OMPI_MCA_btl", "self,openib"},
                               {"OMPI_MCA_osc", "^ucx,monitoring"}});
  }
}

void add_ucx_defaults(Environment& environment, Rank ranks) {
  // Its mlx5 transports go round the verbs calls.
  environment.set_default("UCX_TLS", "rc_verbs,ud_verbs,self");
  // Under MPICH all ranks call each other at once. Recovering from the datagrams that its first
  // buffers cannot hold takes only milliseconds, but very long to simulate.
  constexpr Rank usual_buffers = 128;
  if (const Rank buffers = std::min(8 * ranks, 4096); buffers > usual_buffers)
    environment.set_default("UCX_UD_VERBS_RX_QUEUE_LEN_INIT", std::to_string(buffers));
}

/// hwloc then describes the simulated node, and neither searches this machine nor binds to it.
void add_hwloc_defaults(Environment& environment, const JobSetup& setup) {
  const Rank sockets = setup.platform.hardware.sockets_per_node;
  const Rank cores = (std::max(setup.job.ranks_per_node, 1) + sockets - 1) / sockets;
  environment.set_default("HWLOC_SYNTHETIC",
                          fmt::format("package:{} numa:1 core:{} pu:1", sockets, cores));
  environment.set_default("HWLOC_PLUGINS_PATH", "/nonexistent");
}

}  // namespace

Environment Environment::inherited() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!is_from_a_launcher(*entry)) environment.set(*entry);
  }
  return environment;
}

std::string Environment::value(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

void Environment::set(const std::string& entry) {
  const std::size_t equals = entry.find('=');
  if (equals != std::string::npos) set(entry.substr(0, equals), entry.substr(equals + 1));
}

void Environment::prepend(const std::string& name, const std::string& first) {
  const std::string rest = value(name);
  set(name, rest.empty() ? first : first + ":" + rest);
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> entries;
  for (const auto& [name, text] : values_) entries.push_back(fmt::format("{}={}", name, text));
  return entries;
}

void add_library_defaults(Environment& environment, const JobSetup& setup,
                          OpenMpiTransport transport) {
  add_open_mpi_defaults(environment, transport);
  add_ucx_defaults(environment, setup.job.ranks);
  add_hwloc_defaults(environment, setup);
  add_defaults(environment, {{"MPIR_CVAR_NOLOCAL", "1"},
                             {"MV2_USE_SHARED_MEM", "0"},
                             {"MV2_ENABLE_AFFINITY", "0"},
                             {"MV2_HOMOGENEOUS_CLUSTER", "1"},
                             {"MV2_PROCESS_PLACEMENT_AWARE_HCA_MAPPING", "0"},
                             // It goes through a file in /tmp, whose name all jobs would share.
                             {"MV2_BCAST_HWLOC_TOPOLOGY", "0"},
                             {"OMP_WAIT_POLICY", "passive"}});
}

bool asks_for_ucx(const Environment& environment) {
  const std::string choice = environment.value("OMPI_MCA_pml");
  return boost::contains(choice, choice.starts_with('^') ? "ob1" : "ucx");
}

std::string shared_memory_request(const Environment& environment) {
  // A list that begins with ^ allows all that it does not name.
  const Variables requests = {
      {"OMPI_MCA_btl", R"(^[^^]*\b(vader|sm)\b|^\^(?!.*\b(vader|sm)\b))"},
      {"UCX_TLS", R"(^[^^]*\b(all|sm|shm|mm|posix|sysv|cma)\b|^\^(?!.*\b(sm|shm)\b))"},
      {"MPIR_CVAR_NOLOCAL", "^(0|no|false)$"},
      {"MV2_USE_SHARED_MEM", "^[1-9]"}};
  for (const auto& [name, pattern] : requests) {
    if (std::regex_search(environment.value(name), std::regex{pattern})) return name;
  }
  return "";
}

}  // namespace pollab::device
