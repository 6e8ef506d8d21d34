#include "pollab/backends/verbs/locked_memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pollab/backends/verbs/frame.hpp"
#include "pollab/engine/errors.hpp"
#include "pollab/job/buffer_memory.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::verbs {
namespace {

constexpr const char* smaller_settings =
    "engine.receive_queue_entries, engine.eager_limit, verbs.send_buffers and the rings' number "
    "and size decide the need";

}  // namespace

std::size_t packet_buffer_bytes(const EngineConfig& engine) {
  return shm::round_up(framed_bytes(engine.send_payload_bytes()), shm::line_bytes);
}

std::uint64_t locked_bytes_needed(const EngineConfig& engine, const VerbsConfig& config,
                                  std::size_t peers) {
  // An HCA's queues are pinned too. These are generous for mlx5, which rounds to powers of two.
  constexpr std::uint64_t shared_queues_bytes = 1 << 20;
  constexpr std::uint64_t send_queue_entry_bytes = 512;

  const std::uint64_t buffers =
      std::max(engine.receive_queue_entries, config.receive_queue_limit) + config.send_buffers;
  return shared_queues_bytes + buffers * packet_buffer_bytes(engine) +
         peers * config.send_queue_entries * send_queue_entry_bytes +
         initial_ring_count(engine, peers) * RingShape{engine}.stride;
}

std::optional<std::uint64_t> locked_bytes_limit() {
  launch::allow_locked_memory();
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

std::string show_locked_bytes(std::uint64_t bytes) {
  constexpr std::uint64_t kibibyte = 1024;
  return Setting{.kind = SettingKind::bytes}.show(
      static_cast<std::int64_t>(shm::round_up(bytes, kibibyte)));
}

void check_fits_machine(std::uint64_t needed_bytes, std::size_t ranks) {
  const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  if (needed_bytes <= installed / ranks) return;
  throw InputError{fmt::format("each rank needs {} of locked memory, and {} share {}; {}",
                               show_locked_bytes(needed_bytes), ranks, show_locked_bytes(installed),
                               smaller_settings)};
}

void check_for_lack_of_memory(const std::system_error& error, std::uint64_t needed_bytes) {
  const std::optional<std::uint64_t> limit = locked_bytes_limit();
  // A limit of zero gives EPERM.
  const bool refused_memory = error.code() == std::errc::not_enough_memory ||
                              error.code() == std::errc::operation_not_permitted;
  if (!refused_memory || !limit) return;
  const bool would_fit = needed_bytes <= *limit;
  throw InputError{fmt::format(
      "{}too little lockable memory ({}): each rank needs {}{} and the limit is {}; {}; {}",
      would_fit ? "perhaps " : "", error.what(), show_locked_bytes(needed_bytes),
      would_fit ? " besides the buffers of large messages (engine.registration_cache_bytes)," : "",
      show_locked_bytes(*limit), locked_memory_remedy, smaller_settings)};
}

void throw_setup_error(const std::system_error& error, std::uint64_t needed_bytes) {
  check_for_lack_of_memory(error, needed_bytes);
  throw InputError{
      fmt::format("the RDMA device could not be set up ({}); `pollab doctor` lists its ports, and "
                  "verbs.device, verbs.port and verbs.gid_index choose another",
                  error.what())};
}

}  // namespace pollab::verbs
