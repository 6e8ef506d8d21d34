#include "pollab/backends/shm/copy.hpp"

#include <sys/uio.h>

#include <algorithm>

#include "pollab/engine/errors.hpp"
#include "pollab/launch/system.hpp"

namespace pollab::shm {

void Copy::run(Rank peer, pid_t peer_process) const {
  // One call moves at most 2 GiB.
  for (std::size_t done = 0; done < bytes;) {
    const iovec local{reinterpret_cast<void*>(here + done), bytes - done};
    const iovec remote{reinterpret_cast<void*>(there + done), bytes - done};
    const ssize_t moved =
        (reading ? process_vm_readv : process_vm_writev)(peer_process, &local, 1, &remote, 1, 0);
    if (moved <= 0) {
      throw RunError{launch::with_errno(std::string{"cannot copy a message "} +
                                        (reading ? "from" : "to") + " rank " +
                                        std::to_string(peer))};
    }
    done += static_cast<std::size_t>(moved);
  }
}

Copy SharedCopy::begin(const Copy& copy, Rank helper) {
  // Long enough to hide the system call, and short enough for a late helper to find some left.
  constexpr std::size_t usual_piece_bytes = 256 << 10;
  const std::size_t pieces = std::clamp<std::size_t>(copy.bytes / usual_piece_bytes, 2, 4096);
  copy_ = copy;
  piece_bytes_ = round_up((copy.bytes + pieces - 1) / pieces, line_bytes);
  helped_bytes_.store(0, std::memory_order_relaxed);
  untaken_.store(
      {helper, 1, static_cast<std::uint16_t>((copy.bytes + piece_bytes_ - 1) / piece_bytes_)},
      std::memory_order_release);
  return piece_at(0);
}

std::size_t SharedCopy::work(Rank helper, pid_t helper_process, int spared) {
  std::size_t bytes = 0;
  while (const std::optional<Copy> piece = take_piece(End::front, helper, spared)) {
    piece->run(helper, helper_process);
    bytes += piece->bytes;
  }
  return bytes;
}

void SharedCopy::help(Rank helper, Rank owner, pid_t owner_process) {
  while (const std::optional<Copy> piece = take_piece(End::back, helper, 0)) {
    Copy{.here = piece->there,
         .there = piece->here,
         .bytes = piece->bytes,
         .reading = !piece->reading}
        .run(owner, owner_process);
    helped_bytes_.fetch_add(piece->bytes, std::memory_order_release);
  }
}

std::optional<Copy> SharedCopy::take_piece(End end, Rank helper, int spared) {
  Untaken before = untaken_.load();
  Untaken after{};
  std::size_t index = 0;
  do {
    if (before.helper != helper || before.end - before.begin <= spared) return std::nullopt;
    after = before;
    index = end == End::front ? after.begin++ : --after.end;
  } while (!untaken_.compare_exchange_weak(before, after));

  // The owner waits for this piece, so the copy's description holds still.
  return piece_at(index);
}

Copy SharedCopy::piece_at(std::size_t index) const {
  const std::size_t offset = index * piece_bytes_;
  return Copy{copy_.here + offset, copy_.there + offset,
              std::min(piece_bytes_, copy_.bytes - offset), copy_.reading};
}

}  // namespace pollab::shm
