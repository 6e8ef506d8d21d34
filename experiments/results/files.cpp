#include "pollab/experiments/results/files.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

std::error_code write_stream(const std::filesystem::path& path, std::string_view content,
                             std::ios::openmode mode) {
  std::ofstream file{path, std::ios::binary | mode};
  file << content;
  file.close();
  return file ? std::error_code{} : std::error_code{errno, std::generic_category()};
}

[[noreturn]] void fail_to_write(const std::filesystem::path& path, const std::error_code& error) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file)
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = path.string() + ".part";
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (!error) error = write_stream(draft, content, std::ios::trunc);
  if (!error) std::filesystem::rename(draft, path, error);
  if (!error) return;
  std::error_code already_failing;
  std::filesystem::remove(draft, already_failing);
  fail_to_write(path, error);
}

void append_to_file(const std::filesystem::path& path, std::string_view content) {
  if (const auto error = write_stream(path, content, std::ios::app)) fail_to_write(path, error);
}

}  // namespace pollab
