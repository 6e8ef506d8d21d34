// No launcher at all: the lead leaves its address in a directory that every process can see.
#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/process_manager.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::launch {
namespace {

class Directory final : public ProcessManager {
 public:
  Directory() {
    allocation.process = number_in("POLLAB_PROCESS");
    allocation.processes = number_in("POLLAB_PROCESSES");
    if (allocation.process < 0 || allocation.process >= allocation.processes) {
      throw InputError{
          "POLLAB_JOIN_DIR needs POLLAB_PROCESSES, their number, and POLLAB_PROCESS, which counts "
          "them from 0"};
    }
  }
  ~Directory() override {
    std::error_code ignored;
    if (allocation.is_lead()) std::filesystem::remove(file_, ignored);
  }

  std::string broadcast(const std::string& text) override {
    if (!allocation.is_lead()) return await_line();
    // It lets its reader join the job, so it is private from the moment that it exists.
    unlink(file_.c_str());
    const Descriptor file{open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (!file.is_open() || dprintf(file.number(), "%s\n", text.c_str()) < 0)
      throw InputError{with_errno("cannot write " + file_.string()) + "; check POLLAB_JOIN_DIR"};
    return text;
  }

 private:
  static Rank number_in(const char* name) {
    const std::string text = environment_value(name);
    Rank number = -1;
    const char* end = text.data() + text.size();
    return std::from_chars(text.data(), end, number).ptr == end ? number : -1;
  }

  [[nodiscard]] std::string await_line() const {
    const auto deadline = std::chrono::steady_clock::now() + joining_time;
    while (std::chrono::steady_clock::now() < deadline) {
      std::ifstream stream{file_};
      // Without its newline, it is still being written.
      if (std::string line; std::getline(stream, line) && !stream.eof()) return line;
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    throw InputError{"process 0 did not write " + file_.string() +
                     "; start it with the same POLLAB_JOIN_DIR"};
  }

  std::filesystem::path file_ = environment_value("POLLAB_JOIN_DIR") + "/pollab-lead";
};

}  // namespace

std::unique_ptr<ProcessManager> join_directory() {
  return std::make_unique<Directory>();
}

}  // namespace pollab::launch
