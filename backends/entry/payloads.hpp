// The key workload.payloads, which belongs to the backends that can do without them.
#pragma once

#include "pollab/backends/entry/entry.hpp"

namespace pollab {

inline constexpr std::string_view payloads_key = "workload.payloads";

struct PayloadConfig {
  bool payloads = true;
};

inline void declare_settings(SettingList& list, PayloadConfig& config) {
  list.flag(std::string{payloads_key}, config.payloads,
            "Fill, move and check the bytes of every message. Without that, the simulator gives a "
            "built-in workload or a replay the same times, sooner and in less memory.");
}

/// Whether the job's buffers are to be hollow, as engine/hollow.hpp describes.
[[nodiscard]] inline bool leaves_out_payloads(const JobSetup& setup, const BackendEntry& backend) {
  return backend.reads_keys.find(payloads_key) != std::string_view::npos &&
         !setup.backend_settings.as<PayloadConfig>().payloads;
}

}  // namespace pollab
