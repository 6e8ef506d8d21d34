// The verbs that find, open and describe the device.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "pollab/backends/device/libibverbs/queue_pair.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

constexpr __be16 default_partition = 0xffff;

ibv_device& the_device() {
  // A provider's library looks behind the public part, to see whether the device is its own.
  static struct {
    ibv_device device;
    std::array<std::byte, 256> private_part;
  } whole{{.node_type = IBV_NODE_CA,
           .transport_type = IBV_TRANSPORT_IB,
           .dev_name = "uverbs0",
           .dev_path = "/sys/class/infiniband_verbs/uverbs0"}};
  ibv_device& device = whole.device;
  std::strcpy(device.name, spec().name.data());
  std::strcat(std::strcpy(device.ibdev_path, "/sys/class/infiniband/"), spec().name.data());
  return device;
}

int describe_port(ibv_context* /*context*/, std::uint8_t port, ibv_port_attr* into,
                  std::size_t bytes) {
  if (port != only_port) return outcome_of(EINVAL);
  constexpr std::uint8_t four_lanes = 2;
  constexpr std::uint8_t link_up = 5;
  const ibv_port_attr attributes{.state = IBV_PORT_ACTIVE,
                                 .max_mtu = IBV_MTU_4096,
                                 .active_mtu = IBV_MTU_4096,
                                 .gid_tbl_len = 1,
                                 .max_msg_sz = spec().limits.message_bytes,
                                 .pkey_tbl_len = 1,
                                 .lid = spec().lid,
                                 .sm_lid = 1,
                                 .max_vl_num = 4,
                                 .subnet_timeout = 18,
                                 .active_width = four_lanes,
                                 .active_speed = spec().lane_speed,
                                 .phys_state = link_up,
                                 .link_layer = IBV_LINK_LAYER_INFINIBAND};
  std::memset(into, 0, bytes);
  std::memcpy(into, &attributes, std::min(bytes, sizeof attributes));
  return 0;
}

}  // namespace

// A process that is not a rank has no device.
POLLAB_VERB ibv_device** ibv_get_device_list(int* count) {
  static std::array<ibv_device*, 2> list{};
  const bool is_rank = rank::join();
  list[0] = is_rank ? &the_device() : nullptr;
  if (count != nullptr) *count = is_rank ? 1 : 0;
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
                     .num_comp_vectors = 1,
                     .abi_compat = __VERBS_ABI_IS_EXTENDED};
  return &opened.release()->context;
}

// Queues that the program has left open can still raise events, so the memory stays.
POLLAB_VERB int ibv_close_device(ibv_context* context) {
  const rank::Call call;
  ibverbs::Context::of(context).events.close();
  return 0;
}

POLLAB_VERB int ibv_query_device(ibv_context* context, ibv_device_attr* into) {
  const AdapterLimits& limits = spec().limits;
  const auto number = [](std::uint32_t limit) { return static_cast<int>(limit); };
  constexpr int plenty = 1 << 23;
  const __be64 guid = ibv_get_device_guid(context->device);
  *into = {.node_guid = guid,
           .sys_image_guid = guid,
           .max_mr_size = UINT64_MAX,
           .page_size_cap = ~std::uint64_t{0xfff},
           .vendor_id = spec().vendor,
           .vendor_part_id = spec().part,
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
           .atomic_cap = IBV_ATOMIC_HCA,
           .max_ah = plenty,
           .max_srq = plenty,
           .max_srq_wr = number(limits.shared_queue_entries),
           .max_srq_sge = number(limits.pieces),
           .max_pkeys = 1,
           .local_ca_ack_delay = 16,
           .phys_port_cnt = 1};
  std::strcpy(into->fw_ver, spec().firmware.data());
  return 0;
}

// Programs that call this were built when the structure was shorter.
POLLAB_VERB int ibv_query_port(ibv_context* context, std::uint8_t port,
                               _compat_ibv_port_attr* into) {
  return describe_port(context, port, reinterpret_cast<ibv_port_attr*>(into),
                       offsetof(ibv_port_attr, port_cap_flags2));
}

POLLAB_VERB int ibv_query_gid(ibv_context* /*context*/, std::uint8_t port, int index,
                              ibv_gid* into) {
  if (port != only_port || index != 0) return failure(EINVAL);
  *into = gid_of(spec().lid);
  return 0;
}

POLLAB_VERB int _ibv_query_gid_ex(ibv_context* /*context*/, std::uint32_t port, std::uint32_t index,
                                  ibv_gid_entry* into, std::uint32_t flags, std::size_t bytes) {
  if (port != only_port || index != 0 || flags != 0 || bytes < sizeof *into)
    return outcome_of(EINVAL);
  *into = {.gid = gid_of(spec().lid), .port_num = port, .gid_type = IBV_GID_TYPE_IB};
  return 0;
}

POLLAB_VERB ssize_t _ibv_query_gid_table(ibv_context* context, ibv_gid_entry* into,
                                         std::size_t most, std::uint32_t flags, std::size_t bytes) {
  if (most == 0) return -EINVAL;
  const int error = _ibv_query_gid_ex(context, only_port, 0, into, flags, bytes);
  return error == 0 ? 1 : -error;
}

POLLAB_VERB int ibv_query_gid_type(ibv_context* /*context*/, std::uint8_t port, unsigned index,
                                   int* type) {
  *type = IBV_GID_TYPE_IB;
  return port == only_port && index == 0 ? 0 : failure(EINVAL);
}

POLLAB_VERB int ibv_query_pkey(ibv_context* /*context*/, std::uint8_t port, int index,
                               __be16* into) {
  if (port != only_port || index != 0) return failure(EINVAL);
  *into = default_partition;
  return 0;
}

POLLAB_VERB int ibv_get_pkey_index(ibv_context* /*context*/, std::uint8_t port, __be16 key) {
  return port == only_port && key == default_partition ? 0 : failure(ENOENT);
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
