#include "pollab/backends/device/launcher/library.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <sstream>
#include <string_view>
#include <system_error>

#include "pollab/engine/errors.hpp"
#include "pollab/files/checksum.hpp"
#include "pollab/files/mentions.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::device {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_loader = "/lib64/ld-linux-x86-64.so.2";

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Both of its streams.
std::string output_of(std::vector<std::string> words, std::vector<std::string> environment) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InputError{launch::with_errno("pipe")};
  const launch::Descriptor reading{ends[0]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  pid_t child = 0;
  const int error = posix_spawn(&child, words.front().c_str(), &actions, nullptr,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return "";
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t length = 0; (length = read(reading.number(), block.data(), block.size())) > 0;)
    output.append(block.data(), static_cast<std::size_t>(length));
  waitpid(child, nullptr, 0);
  return output;
}

bool is_named(const fs::path& file, std::initializer_list<std::string_view> beginnings) {
  const std::string name = file.filename();
  return std::ranges::any_of(beginnings, [&](auto begun) { return name.starts_with(begun); });
}

/// Empty if there is none.
fs::path find_named(const Files& files, std::initializer_list<std::string_view> beginnings) {
  const auto found =
      std::ranges::find_if(files, [&](const fs::path& file) { return is_named(file, beginnings); });
  return found == files.end() ? fs::path{} : *found;
}

fs::path mpi_file(const Files& files) {
  return find_named(files, {"libmpi.so", "libmpich.so", "libmpi_abi.so"});
}

bool has_shared_library(const fs::path& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(fs::directory_iterator{folder, unreadable}, [](const auto& entry) {
    return entry.path().filename().string().find(".so") != std::string::npos;
  });
}

}  // namespace

std::optional<Files> files_needed_by(const std::string& program, const Environment& environment) {
  std::istringstream lines{output_of({system_loader, "--list", program}, environment.entries())};
  Files files;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => /");
    if (arrow != std::string::npos) {
      files.emplace_back(line.substr(arrow + 4, line.rfind(" (") - arrow - 4));
    } else if (line.find("cannot open shared object file") != std::string::npos) {
      throw InputError{line + "; name its folder in LD_LIBRARY_PATH or device.library"};
    }
  }
  if (files.empty()) return std::nullopt;
  return files;
}

bool has_mpi(const Files& files) {
  return !mpi_file(files).empty();
}

bool has_open_mpi(const Files& files) {
  return !find_named(files, {"libopen-pal"}).empty();
}

bool open_mpi_lacks_openib(const Files& files) {
  const fs::path base = find_named(files, {"libopen-pal"});
  if (base.empty() || file_mentions(base, "mca_btl_openib_component")) return false;
  std::error_code unreadable;
  return std::ranges::none_of(
      fs::recursive_directory_iterator{base.parent_path() / "openmpi", unreadable},
      [](const auto& entry) { return entry.path().filename() == "mca_btl_openib.so"; });
}

std::string name_of_library(const Files& loaded) {
  const fs::path mpi = mpi_file(loaded);
  if (mpi.empty()) return "verbs alone";
  const std::string transport = find_named(loaded, {"libucp.so"}).empty() ? "" : " over UCX";
  if (has_open_mpi(loaded)) {
    const bool has_openib = !find_named(loaded, {"mca_btl_openib.so"}).empty();
    return "Open MPI" + (has_openib || transport.empty() ? " over openib" : transport);
  }
  for (const auto& [mark, name] : {std::pair{"POLLAB_", "pollab"},
                                   {"MVAPICH2 Version", "MVAPICH2"},
                                   {"MVAPICH Version", "MVAPICH"},
                                   {"MPICH Version", "MPICH"}}) {
    if (file_mentions(mpi, mark)) return name + transport;
  }
  return mpi.filename().string() + transport;
}

OtherBuild::OtherBuild(const fs::path& named) {
  std::error_code absent;
  const fs::path place = fs::is_regular_file(named, absent) ? named.parent_path() : named;
  for (const fs::path& folder : {place / "lib", place / "lib64", place}) {
    if (!has_shared_library(folder)) continue;
    folder_ = fs::canonical(folder);
    if (folder_.string().find_first_of(":;") == std::string::npos) return;
    throw InputError{fmt::format(
        "device.library: the loader cannot search {}, which has : or ; in its name; move it",
        folder_.string())};
  }
  throw InputError{fmt::format(
      "device.library: there is no shared library in {}, nor in a lib or lib64 there; name the "
      "prefix that the library was installed in, or \"pollab\"",
      named.string())};
}

void OtherBuild::put_first(Environment& environment, const fs::path& links) const {
  // Debian's MPICH has a name of its own for the same interface.
  constexpr std::array names{"libmpi.so.12", "libmpich.so.12"};
  fs::create_directories(links);
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (fs::exists(folder_ / names.at(at)))
      fs::create_symlink(folder_ / names.at(at), links / names.at(1 - at));
  }
  environment.prepend("LD_LIBRARY_PATH", folder_.string() + ":" + links.string());
}

bool OtherBuild::holds(const fs::path& file) const {
  std::error_code gone;
  return fs::canonical(file, gone).string().starts_with((folder_ / "").string());
}

void OtherBuild::check_is_among(const Files& loaded) const {
  const bool offers_mpi = fs::exists(folder_ / "libmpi.so") || fs::exists(folder_ / "libmpich.so");
  const fs::path mpi = mpi_file(loaded);
  if (offers_mpi ? holds(mpi)
                 : std::ranges::any_of(loaded, [&](auto& file) { return holds(file); }))
    return;
  throw InputError{fmt::format(
      "device.library: the program loads {}, and not the build in {}. Either that has another "
      "interface, so build the program with it, or the program has an RPATH, so link it with "
      "-Wl,--enable-new-dtags",
      mpi.empty() ? "no MPI library" : mpi.string(), folder_.string())};
}

std::string checksum_of_library(const Files& loaded, const std::optional<OtherBuild>& build) {
  Files own;
  std::ranges::copy_if(loaded, std::back_inserter(own), [&](const fs::path& file) {
    return is_named(file, {"libmpi", "libopen-", "mca_", "libmca_", "libuc", "libfabric"}) ||
           (build && build->holds(file));
  });
  // So that it does not depend on where they were installed.
  std::ranges::stable_sort(own, {}, &fs::path::filename);
  return own.empty() ? "" : checksum_of_files(own);
}

}  // namespace pollab::device
