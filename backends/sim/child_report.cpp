#include "pollab/backends/sim/child_report.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <iostream>
#include <new>
#include <system_error>
#include <type_traits>

#include "pollab/engine/errors.hpp"
#include "pollab/files/size_limit.hpp"

namespace pollab::sim {
namespace {

/// Beside the values of JobStatus.
constexpr char refusal = 'r';

void write_number(std::FILE* file, std::size_t number) {
  std::fwrite(&number, sizeof number, 1, file);
}

std::size_t read_number(std::FILE* file) {
  std::size_t number = 0;
  return std::fread(&number, sizeof number, 1, file) == 1 ? number : 0;
}

void write_text(std::FILE* file, const std::string& text) {
  write_number(file, text.size());
  std::fwrite(text.data(), 1, text.size(), file);
}

std::optional<std::string> read_text(std::FILE* file) {
  std::size_t bytes = 0;
  if (std::fread(&bytes, sizeof bytes, 1, file) != 1) return std::nullopt;
  std::string text(bytes, '\0');
  text.resize(std::fread(text.data(), 1, bytes, file));
  return text;
}

template <class Item>
void write_items(std::FILE* file, const std::vector<Item>& items) {
  static_assert(std::is_trivially_copyable_v<Item>);
  write_number(file, items.size());
  if (!items.empty()) std::fwrite(items.data(), sizeof(Item), items.size(), file);
}

template <class Item>
std::vector<Item> read_items(std::FILE* file) {
  std::vector<Item> items(read_number(file));
  if (!items.empty()) items.resize(std::fread(items.data(), sizeof(Item), items.size(), file));
  return items;
}

void write_paths(std::FILE* file, const RecordedPaths& paths) {
  write_number(file, paths.phase_names.size());
  for (const std::string& name : paths.phase_names) write_text(file, name);
  write_number(file, paths.ranks.size());
  for (const RankPath& rank : paths.ranks) {
    write_number(file, rank.spans);
    write_items(file, rank.phases);
  }
}

RecordedPaths read_paths(std::FILE* file) {
  RecordedPaths paths;
  paths.phase_names.resize(read_number(file));
  for (std::string& name : paths.phase_names) name = read_text(file).value_or("");
  paths.ranks.resize(read_number(file));
  for (RankPath& rank : paths.ranks) rank = {read_number(file), read_items<RankPath::Phase>(file)};
  return paths;
}

}  // namespace

ChildReport::ChildReport() : file_(fdopen(memfd_create("pollab-child-report", MFD_CLOEXEC), "w+")) {
  void* page =
      mmap(nullptr, sizeof(Vitals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (file_ == nullptr || page == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot start a simulation");
  }
  vitals_ = new (page) Vitals;
  oversized_before_ = oversized_writes();
}

ChildReport::~ChildReport() {
  munmap(vitals_, sizeof(Vitals));
  std::fclose(file_);
}

void ChildReport::deliver(const JobResult& result) {
  write_and_exit(static_cast<char>(result.status), result);
}

void ChildReport::refuse(const std::string& input_error) {
  write_and_exit(refusal, {.diagnosis = input_error});
}

void ChildReport::write_and_exit(char verdict, const JobResult& result) {
  std::fputc(verdict, file_);
  write_text(file_, result.diagnosis);
  write_paths(file_, result.paths);
  for (const std::string& report : result.reports) write_text(file_, report);
  vitals_->is_delivered = std::fflush(file_) == 0 && std::ferror(file_) == 0;
  // The ranks' output is flushed, but the parent's destructors and exit handlers are not ours to
  // run.
  std::cout.flush();
  std::fflush(nullptr);
  vitals_->has_lost_a_write = oversized_writes() > oversized_before_;
  _exit(0);
}

std::optional<JobResult> ChildReport::collect() {
  if (vitals_->has_lost_a_write) {
    throw InputError(
        "the simulation's output, its trace or one of its files in memory is too large" +
        mention_file_size_limit() + "; raise that limit");
  }
  if (!vitals_->is_delivered) return std::nullopt;
  std::rewind(file_);
  const int verdict = std::fgetc(file_);
  const std::string diagnosis = read_text(file_).value_or("");
  if (verdict == refusal) throw InputError(diagnosis);

  JobResult result{.status = static_cast<JobStatus>(verdict),
                   .diagnosis = diagnosis,
                   .paths = read_paths(file_)};
  while (std::optional<std::string> report = read_text(file_)) {
    result.reports.push_back(std::move(*report));
  }
  return result;
}

}  // namespace pollab::sim
