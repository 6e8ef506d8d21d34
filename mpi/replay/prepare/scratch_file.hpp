// A temporary file without a name, so that nothing is left behind however pollab ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pollab::trace {

/// Failure is an InputError.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] std::uint64_t size() const { return written_ + pending_.size(); }
  /// Returns where it begins.
  std::uint64_t append(std::string_view bytes);
  /// Within what one `append` has added.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> into);

  /// These two write out what is pending.
  [[nodiscard]] int descriptor();
  /// For other processes on this machine, while this one lives.
  [[nodiscard]] std::string path();

 private:
  void flush();
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  [[noreturn]] void fail() const;

  std::string folder_;
  int file_ = -1;
  std::uint64_t written_ = 0;
  std::string pending_;
};

template <class Value>
[[nodiscard]] std::string_view bytes_of(std::span<const Value> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace pollab::trace
