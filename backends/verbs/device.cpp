#include "pollab/backends/verbs/device.hpp"

#include <endian.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>

namespace pollab::verbs {
namespace {

Owned<ibv_context> open_by_name(const std::string& name) {
  int count = 0;
  const auto devices = own(ibv_get_device_list(&count), "ibv_get_device_list");
  for (ibv_device* device : std::span(devices.get(), count)) {
    if (name == ibv_get_device_name(device)) return own(ibv_open_device(device), "ibv_open_device");
  }
  throw_failure(ENODEV, "ibv_open_device");
}

std::byte* map_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw_failure(errno, "mmap");
  // Before Linux 5.12, a program's fork would leave the device writing to the child's copy.
  madvise(pages, bytes, MADV_DONTFORK);
  // As in shared memory, the cost of a probe must not depend on whether the kernel has huge pages.
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  return static_cast<std::byte*>(pages);
}

std::vector<std::uint16_t> read_partition_keys(const Device& device) {
  std::vector<std::uint16_t> keys;
  for (int index = 0; index < device.port_limits().pkey_tbl_len; ++index) {
    __be16 key = 0;
    check(ibv_query_pkey(device.context(), device.port(), index, &key), "ibv_query_pkey");
    keys.push_back(be16toh(key));
  }
  return keys;
}

}  // namespace

Device::Device(const VerbsConfig& config, const std::vector<std::string>& near_devices,
               std::size_t turn)
    : choice_(choose_port(list_ports(), config, near_devices)),
      context_(open_by_name(choice_.port.device)),
      domain_(own(ibv_alloc_pd(context()), "ibv_alloc_pd")),
      interrupt_vector_(static_cast<int>(turn % std::max(context_->num_comp_vectors, 1))) {
  check(ibv_query_device(context(), &limits_), "ibv_query_device");
  check(ibv_query_port(context(), port(), &port_limits_), "ibv_query_port");
  partition_keys_ = read_partition_keys(*this);
  pkey_index_ = choose_partition(partition_keys_, config, std::nullopt);
}

void Device::join_partition(const VerbsConfig& config, std::uint16_t first_ranks_key) {
  pkey_index_ = choose_partition(partition_keys_, config, first_ranks_key);
}

std::string Device::trouble() const {
  ibv_port_attr now{};
  const std::string name = fmt::format("; {} port {}", choice_.port.device, port());
  if (ibv_query_port(context(), port(), &now) != 0) return name + " no longer answers";
  if (now.state != IBV_PORT_ACTIVE) return name + " has gone down";
  if (now.lid != choice_.port.lid) return name + " has been given another LID";
  return "";
}

Owned<ibv_cq> Device::make_completion_queue(std::uint32_t entries,
                                            ibv_comp_channel* channel) const {
  errno = 0;
  return own(
      ibv_create_cq(context(), static_cast<int>(entries), nullptr, channel, interrupt_vector_),
      "ibv_create_cq");
}

Owned<ibv_srq> Device::make_shared_queue(std::uint32_t entries) const {
  if (limits_.max_srq == 0) return nullptr;
  errno = 0;
  ibv_srq_init_attr wanted{.attr = {.max_wr = entries, .max_sge = 1}};
  ibv_srq* queue = ibv_create_srq(domain(), &wanted);
  // The provider library may be older than the adapter.
  if (queue == nullptr && errno == EOPNOTSUPP) return nullptr;
  return own(queue, "ibv_create_srq");
}

Owned<ibv_mr> Device::try_register(ConstBytes memory, unsigned access) const {
  auto* begin = const_cast<std::byte*>(memory.data());
  errno = 0;
  return Owned<ibv_mr>{ibv_reg_mr(domain(), begin, memory.size(), access)};
}

Owned<ibv_mr> Device::must_register(ConstBytes memory, unsigned access) const {
  return own(try_register(memory, access).release(), "ibv_reg_mr");
}

PinnedMemory::PinnedMemory(const Device& device, std::size_t bytes, unsigned access)
    : pages_(map_pages(bytes), Unmap{bytes}),
      region_(device.must_register({pages_.get(), bytes}, access)) {}

void PinnedMemory::Unmap::operator()(std::byte* pages) const {
  munmap(pages, bytes);
}

}  // namespace pollab::verbs
