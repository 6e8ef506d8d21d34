// The job, as PMIx wants it described.
#pragma once

#include <pmix_common.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pollab/backends/device/launcher/servers/job_shape.hpp"

namespace pollab::device {

/// An array of keys and values that owns all it points to. The header's macros for this call
/// functions that differ between versions of the library.
class PmixFacts {
 public:
  void add(const char* key, const std::string& text);
  void add(const char* key, PmixFacts facts);
  void add_count(const char* key, Rank count);
  void add_short(const char* key, Rank count);
  void add_rank(const char* key, Rank rank);

  [[nodiscard]] pmix_info_t* data() { return facts_.data(); }
  [[nodiscard]] std::size_t size() const { return facts_.size(); }

 private:
  pmix_value_t& add_value(const char* key, pmix_data_type_t type);
  template <class T>
  T& keep(T value);

  std::vector<pmix_info_t> facts_;
  std::vector<std::shared_ptr<void>> kept_;
};

[[nodiscard]] PmixFacts describe_job(const JobShape& shape, const std::filesystem::path& folder);

}  // namespace pollab::device
