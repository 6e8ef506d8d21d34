// Events as bytes.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "pollab/mpi/replay/format/event.hpp"

namespace pollab::trace {

enum class Width : std::uint8_t {
  least,
  /// Any other head whose `bytes` fit 32 bits can be written over it.
  fixed,
};

void append_head(std::string& bytes, const Head& head, Width width);
void append_event(std::string& bytes, const Event& event, Width width = Width::least);

/// What is wrong with an event. Whoever catches it adds which one that is.
struct BadEvent : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads part of a file through a small buffer, and leaves the file's own position alone, so that
/// thousands of ranks can share one descriptor.
class EventReader {
 public:
  EventReader(int file, std::uint64_t begin, std::uint64_t end)
      : file_(file), buffer_end_(begin), end_(end) {}

  /// Throws BadEvent, also if there are no more.
  void read(Event& event);
  [[nodiscard]] std::uint64_t position() const { return buffer_end_ - (buffer_.size() - used_); }

 private:
  std::uint8_t read_byte() {
    if (used_ == buffer_.size()) refill();
    return buffer_[used_++];
  }
  std::int64_t read_number();
  std::int32_t read_small_number();
  std::size_t read_length();
  void refill();

  int file_;
  std::vector<std::uint8_t> buffer_;
  std::size_t used_ = 0;
  std::uint64_t buffer_end_;
  std::uint64_t end_;
};

}  // namespace pollab::trace
