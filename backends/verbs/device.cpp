#include "pollab/backends/verbs/device.hpp"

#include <endian.h>
#include <sys/mman.h>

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
  return static_cast<std::byte*>(pages);
}

/// Two limited members of a partition cannot reach each other, and a site may put one first.
std::uint16_t first_full_membership(const Device& device) {
  constexpr std::uint16_t full_member = 0x8000;
  for (std::uint16_t index = 0; index < device.port_limits().pkey_tbl_len; ++index) {
    __be16 key = 0;
    if (ibv_query_pkey(device.context(), device.port(), index, &key) == 0 &&
        be16toh(key) > full_member) {
      return index;
    }
  }
  return 0;
}

}  // namespace

Device::Device(const VerbsConfig& config)
    : choice_(choose_port(list_ports(), config)),
      context_(open_by_name(choice_.port.device)),
      domain_(own(ibv_alloc_pd(context()), "ibv_alloc_pd")) {
  check(ibv_query_device(context(), &limits_), "ibv_query_device");
  check(ibv_query_port(context(), port(), &port_limits_), "ibv_query_port");
  pkey_index_ = config.pkey_index == VerbsConfig::any_partition
                    ? first_full_membership(*this)
                    : static_cast<std::uint16_t>(config.pkey_index);
}

Owned<ibv_cq> Device::make_completion_queue(std::uint32_t entries,
                                            ibv_comp_channel* channel) const {
  return own(ibv_create_cq(context(), static_cast<int>(entries), nullptr, channel, 0),
             "ibv_create_cq");
}

Owned<ibv_srq> Device::make_shared_queue(std::uint32_t entries) const {
  ibv_srq_init_attr wanted{.attr = {.max_wr = entries, .max_sge = 1}};
  return own(ibv_create_srq(domain(), &wanted), "ibv_create_srq");
}

Owned<ibv_mr> Device::try_register(ConstBytes memory, unsigned access) const {
  auto* begin = const_cast<std::byte*>(memory.data());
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
