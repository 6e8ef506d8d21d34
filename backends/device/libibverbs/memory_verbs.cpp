// The verbs for protection domains and memory regions.
#include <sys/mman.h>
#include <unistd.h>

#include "pollab/backends/device/libibverbs/memory.hpp"
#include "pollab/backends/device/libibverbs/requests.hpp"
#include "pollab/simmodels/cluster/rate.hpp"

using namespace pollab::device;
using namespace pollab::device::ibverbs;

namespace {

bool is_mapped(void* start, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::uintptr_t into_page = address % static_cast<std::uintptr_t>(getpagesize());
  // With this flag, msync does nothing but look.
  return msync(reinterpret_cast<void*>(address - into_page), into_page + bytes, MS_ASYNC) == 0;
}

int objection_to_region(void* start, std::size_t bytes, unsigned rights) {
  constexpr unsigned changes = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  if ((rights & IBV_ACCESS_ON_DEMAND) != 0) return EOPNOTSUPP;
  if ((rights & changes) != 0 && (rights & IBV_ACCESS_LOCAL_WRITE) == 0) return EINVAL;
  if (bytes == 0) return EINVAL;
  return is_mapped(start, bytes) ? 0 : EFAULT;
}

ibv_mr* register_region(ibv_pd* domain, void* start, std::size_t bytes, std::uint64_t address,
                        unsigned rights) {
  const rank::Call call;
  if (const int error = injected_error("ibv_reg_mr", Counted::registrations))
    return no_object(error);
  if (const int error = objection_to_region(start, bytes, rights)) return no_object(error);
  const VerbsCosts& costs = spec().costs;
  pay_for_command(costs.registration +
                  pollab::sim::Rate{costs.registration_ps_per_byte}.time_for(bytes));

  if ((rights & IBV_ACCESS_ZERO_BASED) != 0) address = 0;
  const std::uint32_t key = Memory::of_process().add(
      {.domain = domain->handle, .rights = rights, .address = address, .bytes = bytes}, start);
  if (key == 0) return no_object(ENOMEM);
  ++Domain::of(domain).users;
  return new ibv_mr{domain->context, domain, start, bytes, key, key, key};
}

}  // namespace

POLLAB_VERB ibv_pd* ibv_alloc_pd(ibv_context* context) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return no_object(error);
  static std::uint32_t domains = 0;
  return new Domain{{context, ++domains}};
}

POLLAB_VERB int ibv_dealloc_pd(ibv_pd* domain) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  if (Domain::of(domain).users > 0) return outcome_of(EBUSY);
  delete &Domain::of(domain);
  return 0;
}

POLLAB_VERB ibv_mr* ibv_reg_mr(ibv_pd* domain, void* start, std::size_t bytes, int rights) {
  return register_region(domain, start, bytes, reinterpret_cast<std::uintptr_t>(start),
                         static_cast<unsigned>(rights));
}

POLLAB_VERB ibv_mr* ibv_reg_mr_iova(ibv_pd* domain, void* start, std::size_t bytes,
                                    std::uint64_t address, int rights) {
  return register_region(domain, start, bytes, address, static_cast<unsigned>(rights));
}

POLLAB_VERB ibv_mr* ibv_reg_mr_iova2(ibv_pd* domain, void* start, std::size_t bytes,
                                     std::uint64_t address, unsigned rights) {
  return register_region(domain, start, bytes, address, rights);
}

POLLAB_VERB int ibv_dereg_mr(ibv_mr* region) {
  const rank::Call call;
  if (const int error = injected_error(__func__)) return outcome_of(error);
  rank::note_progress();
  Memory::of_process().remove(region->lkey);
  --Domain::of(region->pd).users;
  delete region;
  return 0;
}

// Nothing is really pinned, so a fork does no harm.

POLLAB_VERB int ibv_fork_init() {
  return 0;
}

POLLAB_VERB ibv_fork_status ibv_is_fork_initialized() {
  return IBV_FORK_UNNEEDED;
}

POLLAB_VERB int ibv_dontfork_range(void* /*start*/, std::size_t /*bytes*/) {
  return 0;
}

POLLAB_VERB int ibv_dofork_range(void* /*start*/, std::size_t /*bytes*/) {
  return 0;
}
