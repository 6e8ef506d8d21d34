// The verbs that find, open and describe the device.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "pollab/backends/device/libibverbs/objects.hpp"
#include "pollab/backends/device/libibverbs/paths.hpp"
#include "pollab/backends/device/libibverbs/queue_pair.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

/// A provider's library looks behind the public part, to see whether the device is its own.
struct WholeDevice {
  ibv_device device;
  std::array<std::byte, 256> private_part;
};

ibv_device* described(WholeDevice& whole, const char* name, const char* file) {
  ibv_device& device = whole.device;
  device.node_type = IBV_NODE_CA;
  device.transport_type = IBV_TRANSPORT_IB;
  std::strcpy(device.name, name);
  std::strcpy(device.dev_name, file);
  std::strcat(std::strcpy(device.dev_path, "/sys/class/infiniband_verbs/"), file);
  std::strcat(std::strcpy(device.ibdev_path, "/sys/class/infiniband/"), name);
  return &device;
}

}  // namespace

// A process that is not a rank has no device.
POLLAB_VERB ibv_device** ibv_get_device_list(int* count) {
  static WholeDevice adapter{};
  static WholeDevice management{};
  static std::array<ibv_device*, 3> list{};
  std::size_t listed = 0;
  if (rank::join()) {
    if (const int error = injected_error(__func__)) return no_object(error);
    if (spec().quirks.management_device)
      list[listed++] = described(management, management_device_name, "uverbs1");
    list[listed++] = described(adapter, spec().habits.name.data(), "uverbs0");
  }
  list[listed] = nullptr;
  if (count != nullptr) *count = static_cast<int>(listed);
  return list.data();
}

POLLAB_VERB void ibv_free_device_list(ibv_device** /*list*/) {}

POLLAB_VERB const char* ibv_get_device_name(ibv_device* device) {
  return device->name;
}

POLLAB_VERB __be64 ibv_get_device_guid(ibv_device* /*device*/) {
  return htobe64(guid_of(spec().lid));
}

// The kernel has no index for it.
POLLAB_VERB int ibv_get_device_index(ibv_device* /*device*/) {
  return -1;
}

POLLAB_VERB ibv_context* ibv_open_device(ibv_device* device) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  auto opened = std::make_unique<ibverbs::Context>();
  if (opened->events.descriptor() < 0) return no_object(EMFILE);
  opened->sz = sizeof(verbs_context);
  opened->query_port = describe_port;
  opened->create_qp_ex = create_extended_pair;
  opened->context = {.device = device,
                     .ops = {.poll_cq = poll_completions,
                             .req_notify_cq = request_notification,
                             .post_srq_recv = post_shared_receives,
                             .post_send = post_sends,
                             .post_recv = post_receives},
                     .cmd_fd = -1,
                     .async_fd = opened->events.descriptor(),
                     .num_comp_vectors = static_cast<int>(spec().habits.limits.interrupt_vectors),
                     .abi_compat = __VERBS_ABI_IS_EXTENDED};
  Objects::of_process().contexts.push_back(opened.get());
  return &opened.release()->context;
}

// Queues that the program has left open can still raise events, so the memory stays.
POLLAB_VERB int ibv_close_device(ibv_context* context) {
  const rank::Call call;
  std::erase(Objects::of_process().contexts, &ibverbs::Context::of(context));
  ibverbs::Context::of(context).events.close();
  return 0;
}

POLLAB_VERB int ibv_query_device(ibv_context* context, ibv_device_attr* into) {
  if (const int error = injected_error(__func__)) return outcome_of(error);
  const AdapterLimits& limits = spec().habits.limits;
  const auto number = [](std::uint32_t limit) { return static_cast<int>(limit); };
  constexpr int plenty = 1 << 23;
  const bool shares_queues = limits.shared_queue_entries > 0;
  const __be64 guid = ibv_get_device_guid(context->device);
  *into = {.node_guid = guid,
           .sys_image_guid = guid,
           .max_mr_size = UINT64_MAX,
           .page_size_cap = ~std::uint64_t{0xfff},
           .vendor_id = spec().habits.vendor,
           .vendor_part_id = spec().habits.part,
           .max_qp = number(limits.queue_pairs),
           .max_qp_wr = number(limits.queue_entries),
           .device_cap_flags = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN,
           .max_sge = number(limits.pieces),
           .max_sge_rd = number(limits.pieces),
           .max_cq = plenty,
           .max_cqe = number(limits.completion_entries),
           .max_mr = number(limits.regions),
           .max_pd = plenty,
           .max_qp_rd_atom = number(limits.outstanding_reads),
           .max_res_rd_atom = number(limits.outstanding_reads * limits.queue_pairs),
           .max_qp_init_rd_atom = number(limits.outstanding_reads),
           .atomic_cap = spec().habits.has_atomics ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
           .max_ah = plenty,
           .max_srq = shares_queues ? plenty : 0,
           .max_srq_wr = number(limits.shared_queue_entries),
           .max_srq_sge = shares_queues ? number(limits.pieces) : 0,
           .max_pkeys = partition_count(spec()),
           .local_ca_ack_delay = 16,
           .phys_port_cnt = port_count(spec())};
  std::strcpy(into->fw_ver, spec().firmware.data());
  return 0;
}

POLLAB_VERB const char* ibv_get_sysfs_path() {
  return "/sys";
}

// This is not in a Call, so it sees the files that the program would.
POLLAB_VERB int ibv_read_sysfs_file(const char* folder, const char* name, char* into,
                                    std::size_t bytes) {
  std::array<char, 2 * IBV_SYSFS_PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", folder, name);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  auto length = read(file, into, bytes);
  close(file);
  if (length > 0 && into[length - 1] == '\n') --length;
  if (length < 0 || static_cast<std::size_t>(length) == bytes) return -1;
  into[length] = '\0';
  return static_cast<int>(length);
}
