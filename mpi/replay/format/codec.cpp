#include "pollab/mpi/replay/format/codec.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <utility>

namespace pollab::trace {
namespace {

constexpr std::size_t read_buffer_bytes = 4096;
constexpr int bytes_of_small_number = 5;
constexpr int bytes_of_any_number = 10;
/// MPI_Alltoallv among the most ranks has 2^21 numbers.
constexpr std::int64_t longest_list = 1 << 24;

/// After the head comes a mask with a bit for each of these, the list and the text. Only those that
/// are not zero or empty follow it.
constexpr std::int64_t Event::*tail_numbers[] = {
    &Event::gap_ns, &Event::request, &Event::address, &Event::result_address,
    &Event::unit,   &Event::number,  &Event::line};
constexpr std::int64_t list_bit = 1 << std::size(tail_numbers);
constexpr std::int64_t text_bit = list_bit << 1;

/// Zigzag, and then LEB128.
char* put_number(char* to, std::int64_t number, int least_bytes = 1) {
  auto rest = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; rest >= 0x80 || least_bytes > 1; rest >>= 7, --least_bytes)
    *to++ = static_cast<char>(rest | 0x80);
  *to++ = static_cast<char>(rest);
  return to;
}

void append_number(std::string& bytes, std::int64_t number) {
  char digits[bytes_of_any_number];
  bytes.append(digits, static_cast<std::size_t>(put_number(digits, number) - digits));
}

}  // namespace

void append_head(std::string& bytes, const Head& head, Width width) {
  char written[4 + 4 * bytes_of_any_number] = {
      static_cast<char>(head.kind), static_cast<char>(head.form), static_cast<char>(head.flags),
      static_cast<char>(head.flags >> 8)};
  char* end = written + 4;
  for (const std::int64_t number :
       {std::int64_t{head.comm}, std::int64_t{head.peer}, std::int64_t{head.tag}, head.bytes})
    end = put_number(end, number, width == Width::fixed ? bytes_of_small_number : 1);
  bytes.append(written, static_cast<std::size_t>(end - written));
}

void append_event(std::string& bytes, const Event& event, Width width) {
  append_head(bytes, event, width);
  std::int64_t mask = (event.list.empty() ? 0 : list_bit) | (event.text.empty() ? 0 : text_bit);
  for (std::size_t at = 0; at < std::size(tail_numbers); ++at)
    mask |= event.*tail_numbers[at] != 0 ? 1 << at : 0;

  char written[(1 + std::size(tail_numbers)) * bytes_of_any_number];
  char* end = put_number(written, mask);
  for (const auto member : tail_numbers) {
    if (event.*member != 0) end = put_number(end, event.*member);
  }
  bytes.append(written, static_cast<std::size_t>(end - written));

  if (!event.list.empty()) append_number(bytes, std::ssize(event.list));
  // Neighbours in a list are mostly alike.
  std::int64_t previous = 0;
  for (const std::int64_t number : event.list)
    append_number(bytes, number - std::exchange(previous, number));
  if (!event.text.empty()) append_number(bytes, std::ssize(event.text));
  bytes += event.text;
}

void EventReader::read(Event& event) {
  event.kind = static_cast<Kind>(read_byte());
  if (event.kind > Kind::call_unknown) throw BadEvent{"it is of no known kind"};
  event.form = read_byte();
  event.flags = read_byte();
  event.flags |= static_cast<std::uint16_t>(read_byte() << 8);
  event.comm = read_small_number();
  event.peer = read_small_number();
  event.tag = read_small_number();
  event.bytes = read_number();

  const std::int64_t mask = read_number();
  for (std::size_t at = 0; at < std::size(tail_numbers); ++at)
    event.*tail_numbers[at] = (mask >> at & 1) != 0 ? read_number() : 0;

  event.list.resize((mask & list_bit) != 0 ? read_length() : 0);
  std::uint64_t sum = 0;
  for (std::int64_t& number : event.list) {
    sum += static_cast<std::uint64_t>(read_number());
    number = static_cast<std::int64_t>(sum);
  }
  event.text.resize((mask & text_bit) != 0 ? read_length() : 0);
  for (char& letter : event.text) letter = static_cast<char>(read_byte());
}

std::int64_t EventReader::read_number() {
  std::uint64_t folded = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = read_byte();
    folded |= (byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<std::int64_t>(folded >> 1 ^ (0 - (folded & 1)));
  }
  throw BadEvent{"a number in it has no end"};
}

std::int32_t EventReader::read_small_number() {
  const std::int64_t number = read_number();
  if (!std::in_range<std::int32_t>(number)) throw BadEvent{"a number in it is too large"};
  return static_cast<std::int32_t>(number);
}

std::size_t EventReader::read_length() {
  const std::int64_t length = read_number();
  if (length < 0 || length > longest_list) throw BadEvent{"a list in it is too long"};
  return static_cast<std::size_t>(length);
}

void EventReader::refill() {
  buffer_.resize(std::min<std::uint64_t>(read_buffer_bytes, end_ - buffer_end_));
  ssize_t length = 0;
  do {
    length = pread(file_, buffer_.data(), buffer_.size(), static_cast<off_t>(buffer_end_));
  } while (length < 0 && errno == EINTR);
  if (length < 0) throw BadEvent{std::string{"it cannot be read: "} + std::strerror(errno)};
  if (length == 0) {
    throw BadEvent{
        "the file ends here, before MPI_Finalize, so it is truncated or the rank did not finish"};
  }
  buffer_.resize(static_cast<std::size_t>(length));
  buffer_end_ += buffer_.size();
  used_ = 0;
}

}  // namespace pollab::trace
