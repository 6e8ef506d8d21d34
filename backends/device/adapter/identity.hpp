// How the adapter presents itself to programs.
#pragma once

#include <filesystem>

#include "pollab/backends/device/adapter/conditions.hpp"
#include "pollab/simmodels/platform.hpp"

namespace pollab::device {

/// All that the ranks have in common: it has no address yet.
[[nodiscard]] AdapterSpec adapter_for(const Hardware& hardware, const Conditions& conditions);

/// Writes its entries in sys/ and dev/. Libraries that look there want only its kind and rate.
void write_device_files(const AdapterSpec& spec, const std::filesystem::path& root);

}  // namespace pollab::device
