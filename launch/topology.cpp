#include "pollab/launch/topology.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

#include "pollab/launch/client_library.hpp"

#if POLLAB_HAS_HWLOC
#include <hwloc.h>
#endif

namespace pollab::launch {
namespace {

#if POLLAB_HAS_HWLOC
// Loaded and not linked, so that ranks never pay for it, and a compute node may lack it.
constexpr ClientLibrary hwloc_library{"libhwloc.so.15", "POLLAB_HWLOC_LIBRARY"};
#define POLLAB_HWLOC_CALL(name) hwloc_library.function<decltype(name)>(#name)

const hwloc_obj* first_object(hwloc_topology_t topology, hwloc_obj_type_t type) {
  const int depth = POLLAB_HWLOC_CALL(hwloc_get_type_depth)(topology, type);
  return POLLAB_HWLOC_CALL(hwloc_get_obj_by_depth)(topology, depth, 0);
}

int index_of_ancestor(const hwloc_obj* object, hwloc_obj_type_t type, int otherwise) {
  while (object != nullptr && object->type != type) object = object->parent;
  return object != nullptr ? static_cast<int>(object->logical_index) : otherwise;
}

std::vector<int> cpus_near(const hwloc_obj* device) {
  while (device->cpuset == nullptr) device = device->parent;
  const auto next = POLLAB_HWLOC_CALL(hwloc_bitmap_next);
  std::vector<int> cpus;
  for (int cpu = next(device->cpuset, -1); cpu >= 0; cpu = next(device->cpuset, cpu))
    cpus.push_back(cpu);
  return cpus;
}

std::optional<Topology> ask_hwloc() {
  if (hwloc_library.load() == nullptr) return std::nullopt;
  // Its plug-ins are not needed for adapters, and would wake GPUs and call on X servers.
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const bool is_users = std::getenv(plugins) != nullptr;
  setenv(plugins, "", 0);
  hwloc_topology_t loaded = nullptr;
  const int status = POLLAB_HWLOC_CALL(hwloc_topology_init)(&loaded);
  if (!is_users) unsetenv(plugins);
  if (status != 0) return std::nullopt;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owned{
      loaded, POLLAB_HWLOC_CALL(hwloc_topology_destroy)};
  POLLAB_HWLOC_CALL(hwloc_topology_set_flags)(loaded, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
  POLLAB_HWLOC_CALL(hwloc_topology_set_io_types_filter)(loaded, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (POLLAB_HWLOC_CALL(hwloc_topology_load)(loaded) != 0) return std::nullopt;

  Topology topology;
  for (const hwloc_obj* cpu = first_object(loaded, HWLOC_OBJ_PU); cpu != nullptr;
       cpu = cpu->next_cousin) {
    const auto number = static_cast<int>(cpu->os_index);
    topology.cpus.push_back({number, index_of_ancestor(cpu, HWLOC_OBJ_CORE, -1 - number),
                             index_of_ancestor(cpu, HWLOC_OBJ_PACKAGE, -1)});
  }
  for (const hwloc_obj* device = first_object(loaded, HWLOC_OBJ_OS_DEVICE); device != nullptr;
       device = device->next_cousin) {
    if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS && device->name != nullptr)
      topology.adapters.push_back({device->name, cpus_near(device)});
  }
  return topology;
}
#else
std::optional<Topology> ask_hwloc() {
  return std::nullopt;
}
#endif

Topology ask_sysfs() {
  Topology topology;
  for (int number = 0; number < CPU_SETSIZE; ++number) {
    const std::string folder =
        "/sys/devices/system/cpu/cpu" + std::to_string(number) + "/topology/";
    // A core goes by the first of its threads.
    Topology::Cpu cpu{number};
    if (!(std::ifstream{folder + "thread_siblings_list"} >> cpu.core)) continue;
    std::ifstream{folder + "physical_package_id"} >> cpu.socket;
    topology.cpus.push_back(cpu);
  }
  std::ranges::stable_sort(topology.cpus, {}, [](const Topology::Cpu& cpu) {
    return std::tuple{cpu.socket, cpu.core};
  });
  return topology;
}

}  // namespace

Topology Topology::of_this_machine() {
  std::optional<Topology> topology = ask_hwloc();
  return topology ? std::move(*topology) : ask_sysfs();
}

std::string Topology::describe_this_machine() {
  const std::optional<Topology> known = ask_hwloc();
  const Topology topology = known ? *known : ask_sysfs();
  std::set<int> cores;
  std::set<int> sockets;
  for (const Cpu& cpu : topology.cpus) {
    cores.insert(cpu.core);
    sockets.insert(cpu.socket);
  }
  return std::to_string(sockets.size()) + " socket(s), " + std::to_string(cores.size()) +
         " core(s), " + std::to_string(topology.cpus.size()) + " hardware thread(s); " +
         (known ? "by hwloc" : "without hwloc, so no adapter is known to be nearer than another");
}

Topology Topology::from(const ControlMessage& message) {
  Topology topology{from_bytes<Cpu>(message.parts.at(0))};
  for (std::size_t part = 1; part + 1 < message.parts.size(); part += 2)
    topology.adapters.push_back({message.parts[part], from_bytes<int>(message.parts[part + 1])});
  return topology;
}

ControlMessage Topology::message() const {
  ControlMessage made{.parts = {to_bytes(cpus)}};
  for (const Adapter& adapter : adapters)
    made.parts.insert(made.parts.end(), {adapter.name, to_bytes(adapter.cpus)});
  return made;
}

}  // namespace pollab::launch
