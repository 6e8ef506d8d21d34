#include "pollab/experiments/results/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>

#include "pollab/engine/errors.hpp"
#include "pollab/files/size_limit.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

std::error_code write_stream(const fs::path& path, std::string_view content,
                             std::ios::openmode mode) {
  std::ofstream file{path, std::ios::binary | mode};
  file << content;
  file.close();
  return file ? std::error_code{} : std::error_code{errno, std::generic_category()};
}

[[noreturn]] void fail_to_write(const fs::path& path, const std::error_code& error) {
  throw InputError(
      fmt::format("cannot write {}: {}", path.string(), describe_write_error(error.value())));
}

}  // namespace

bool same_content(const fs::path& left, const fs::path& right) {
  using Cursor = std::istreambuf_iterator<char>;
  std::ifstream one{left, std::ios::binary};
  std::ifstream other{right, std::ios::binary};
  std::error_code absent;
  return fs::is_regular_file(left, absent) && fs::is_regular_file(right, absent) && one && other &&
         std::equal(Cursor{one}, Cursor{}, Cursor{other}, Cursor{});
}

void replace_file(const fs::path& path, std::string_view content, FileKind kind) {
  const fs::path draft = path.string() + ".part";
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) error = write_stream(draft, content, std::ios::trunc);
  if (!error && kind == FileKind::program) {
    constexpr auto anyone_runs =
        fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
    fs::permissions(draft, anyone_runs, fs::perm_options::add, error);
  }
  if (!error) fs::rename(draft, path, error);
  if (!error) return;
  std::error_code already_failing;
  fs::remove(draft, already_failing);
  fail_to_write(path, error);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) fail_to_write(path, error);
}

void append_to_file(const fs::path& path, std::string_view content) {
  if (const auto error = write_stream(path, content, std::ios::app)) fail_to_write(path, error);
}

void copy_path(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (!error) fs::copy(from, to, fs::copy_options::recursive, error);
  if (error) fail_to_write(to, error);
}

void move_path(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (!error) fs::rename(from, to, error);
  if (error) fail_to_write(to, error);
}

void remove_path(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) fail_to_write(path, error);
}

}  // namespace pollab
