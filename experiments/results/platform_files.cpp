#include "pollab/experiments/results/platform_files.hpp"

#include <algorithm>

#include "pollab/experiments/results/files.hpp"

namespace pollab {

std::vector<NamedFile> files_named_in(const std::string& platform_file, Backend backend) {
  if (backend->files_named_in == nullptr) return {};
  return backend->files_named_in(platform_file);
}

bool name_the_same_content(const std::string& left_platform_file,
                           const std::string& right_platform_file, Backend backend) {
  return std::ranges::equal(files_named_in(left_platform_file, backend),
                            files_named_in(right_platform_file, backend), same_content,
                            &NamedFile::source, &NamedFile::source);
}

}  // namespace pollab
