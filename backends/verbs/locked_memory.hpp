// How much memory a rank must lock, and how much it may.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

#include "pollab/backends/verbs/config.hpp"
#include "pollab/engine/config.hpp"

namespace pollab::verbs {

/// The size of each send and receive buffer: room for any packet, framed or not.
[[nodiscard]] std::size_t packet_buffer_bytes(const EngineConfig& engine);

/// What a rank pins once it has talked to `peers` ranks on other nodes. Rings that are earned and
/// users' buffers come on top, but a run goes on without them.
[[nodiscard]] std::uint64_t locked_bytes_needed(const EngineConfig& engine,
                                                const VerbsConfig& config, std::size_t peers);

/// `ulimit -l` once it has been raised as far as it goes, or nothing if it is unlimited.
[[nodiscard]] std::optional<std::uint64_t> locked_bytes_limit();

/// Rounded up to whole KiB, which is what `ulimit -l` takes.
[[nodiscard]] std::string show_locked_bytes(std::uint64_t bytes);

inline constexpr const char* locked_memory_remedy =
    "pollab has raised the soft limit to the hard one, so ask for a higher hard limit (`ulimit -l "
    "-H`): LimitMEMLOCK=infinity in slurmd's service under Slurm, or else memlock in "
    "/etc/security/limits.conf";

/// Throws InputError if `ranks` that each pin `needed_bytes` would not fit in this machine.
void check_fits_machine(std::uint64_t needed_bytes, std::size_t ranks);

/// Throws InputError if the limit on locked memory explains `error`.
void check_for_lack_of_memory(const std::system_error& error, std::uint64_t needed_bytes);

/// Throws the InputError that explains why the device refused a queue or a buffer.
[[noreturn]] void throw_setup_error(const std::system_error& error, std::uint64_t needed_bytes);

}  // namespace pollab::verbs
