#include "pollab/backends/device/simulation/diagnosis.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstring>
#include <sstream>

namespace pollab::device {
namespace {

/// As in "ranks 0, 2-5".
std::string name_ranks(const std::vector<Rank>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first])
                                 : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

struct Frame {
  std::string function;
  std::string place;
};

std::vector<Frame> frames_of(const std::string& stack) {
  std::vector<Frame> frames;
  std::istringstream lines{stack};
  for (Frame frame; lines >> frame.function && std::getline(lines >> std::ws, frame.place);) {
    frames.push_back({boost::core::demangle(frame.function.c_str()), frame.place});
  }
  return frames;
}

/// Ranks in one loop are stopped at different points of it, so only the outer frames count.
std::string outer_part_of(const std::string& stack) {
  const std::size_t call = stack.rfind("MPI_");
  return call == std::string::npos ? stack : stack.substr(stack.find('\n', call));
}

std::string describe_stacks(const std::vector<RankState>& states) {
  std::vector<std::vector<Rank>> groups;
  std::vector<std::string> outer_parts;
  for (std::size_t rank = 0; rank < states.size(); ++rank) {
    const std::string outer = outer_part_of(states[rank].stack);
    const auto group =
        static_cast<std::size_t>(std::ranges::find(outer_parts, outer) - outer_parts.begin());
    if (group == groups.size()) {
      groups.emplace_back();
      outer_parts.push_back(outer);
    }
    groups[group].push_back(static_cast<Rank>(rank));
  }

  std::string text;
  for (const std::vector<Rank>& group : groups) {
    const std::string& stack = states[static_cast<std::size_t>(group[0])].stack;
    text += fmt::format("\n{}: {}", name_ranks(group), stack.empty() ? "ended" : "waiting in");
    for (const Frame& frame : frames_of(stack)) {
      text += fmt::format("\n    {} ({})", frame.function, frame.place);
    }
  }
  return text;
}

std::string describe_packets(const std::vector<RankState>& states) {
  constexpr std::size_t most_lines = 40;
  std::vector<std::string> lines;
  for (std::size_t rank = 0; rank < states.size(); ++rank) {
    std::istringstream own{states[rank].packets};
    for (std::string line; std::getline(own, line);) {
      lines.push_back(fmt::format("\nrank {}: {}", rank, line));
    }
  }
  if (lines.empty()) return "\nno packet is unread or on its way";
  // Nobody can tell whether a write has been read, so those must not crowd out what is certain.
  std::stable_partition(lines.begin(), lines.end(), [](const std::string& line) {
    return line.find(": perhaps") == std::string::npos;
  });
  const std::size_t shown = std::min(lines.size(), most_lines);
  std::string text = fmt::format("{}", fmt::join(std::span{lines}.first(shown), ""));
  if (shown < lines.size()) text += fmt::format("\nand {} more such lines", lines.size() - shown);
  return text;
}

struct NamedCall {
  std::size_t number;
  const char* name;
};

constexpr NamedCall calls_in_host_time[] = {
    {SYS_timer_settime, "timer_settime"},     {SYS_timerfd_settime, "timerfd_settime"},
    {SYS_setitimer, "setitimer on CPU time"}, {SYS_times, "times"},
    {SYS_rt_sigtimedwait, "sigwait"},         {SYS_rt_sigsuspend, "sigsuspend"},
    {SYS_futex, "a rare futex operation"},    {SYS_semtimedop, "semop"},
    {SYS_io_uring_enter, "io_uring"},
};

}  // namespace

std::string describe_hang(const std::string& cause, std::uint64_t seed,
                          const std::vector<RankState>& ranks) {
  return fmt::format("{}, with seed {}{}{}", cause, seed, describe_stacks(ranks),
                     describe_packets(ranks));
}

std::string describe_ending(Rank rank, int wait_status) {
  if (WIFEXITED(wait_status)) {
    return fmt::format("rank {} exited with status {}", rank, WEXITSTATUS(wait_status));
  }
  return fmt::format("rank {} crashed with signal {} ({})", rank, WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

std::vector<std::string> notes_on(std::span<const Channel* const> channels) {
  std::vector<Rank> outside;
  std::vector<Rank> doubtful;
  Picoseconds doubtful_time{0};
  std::bitset<512> passed_on;
  for (const Channel* channel : channels) {
    if (!channel->has_joined) outside.push_back(channel->setup.rank);
    if (channel->totals.doubtful_skips > 0) doubtful.push_back(channel->setup.rank);
    doubtful_time = std::max(doubtful_time, channel->totals.doubtful_time);
    passed_on |= channel->passed_on_calls;
  }

  std::vector<std::string> notes;
  if (!outside.empty()) {
    notes.push_back(fmt::format(
        "{} took no simulated time: no program there loaded an MPI library or libibverbs as a "
        "shared library",
        name_ranks(outside)));
  }
  if (!doubtful.empty()) {
    notes.push_back(fmt::format(
        "on {}, a polling loop ended by its own count after passes had been skipped, so times may "
        "be up to {:.4g} us too long; set platform.literal_polling = true",
        name_ranks(doubtful), std::chrono::duration<double, std::micro>{doubtful_time}.count()));
  }
  for (const NamedCall& call : calls_in_host_time) {
    if (!passed_on.test(call.number)) continue;
    notes.push_back(
        fmt::format("the ranks used {}, which goes by this machine's time and not by "
                    "the simulation's",
                    call.name));
  }
  return notes;
}

}  // namespace pollab::device
