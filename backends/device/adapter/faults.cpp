// Reads device.faults, and says afterwards what came of each.
#include <charconv>

#include "pollab/backends/device/adapter/conditions.hpp"
#include "pollab/backends/device/adapter/word_list.hpp"
#include "pollab/engine/settings.hpp"

namespace pollab::device {
namespace {

using Effect = Fault::Effect;

struct FaultKind {
  std::string_view name;
  Counted counted;
  Effect effect;
};

constexpr std::array<FaultKind, 8> fault_kinds{{
    {"call", Counted::calls, Effect::error},
    {"registration", Counted::registrations, Effect::error},
    {"queue_pair", Counted::queue_pairs, Effect::error},
    {"state_change", Counted::state_changes, Effect::error},
    {"lost_datagram", Counted::datagrams, Effect::loss},
    {"repeated_datagram", Counted::datagrams, Effect::repetition},
    {"port_down", Counted::calls, Effect::port_down},
    {"death", Counted::calls, Effect::death},
}};

constexpr std::array<std::string_view, FaultCounts{}.size()> counted_names{
    "verbs calls", "registrations", "queue pairs", "state changes", "datagrams"};

struct NamedError {
  std::string_view name;
  int number;
};

constexpr std::array<NamedError, 13> named_errors{{{"ENOMEM", ENOMEM},
                                                   {"EACCES", EACCES},
                                                   {"EAGAIN", EAGAIN},
                                                   {"EBUSY", EBUSY},
                                                   {"EFAULT", EFAULT},
                                                   {"EINTR", EINTR},
                                                   {"EINVAL", EINVAL},
                                                   {"EIO", EIO},
                                                   {"ENETUNREACH", ENETUNREACH},
                                                   {"ENODEV", ENODEV},
                                                   {"EOPNOTSUPP", EOPNOTSUPP},
                                                   {"EPERM", EPERM},
                                                   {"ETIMEDOUT", ETIMEDOUT}}};

template <class Number>
bool read_whole(std::string_view text, Number& into) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, into);
  return error == std::errc{} && stop == end;
}

bool read_when(std::string_view text, Fault& fault) {
  if (text.ends_with('%')) {
    double percent = 0;
    const bool is_number = read_whole(text.substr(0, text.size() - 1), percent);
    fault.chance = percent / 100;
    return is_number && percent > 0 && percent <= 100;
  }
  const std::size_t dash = text.find('-');
  if (!read_whole(text.substr(0, dash), fault.first) || fault.first == 0) return false;
  const std::string_view last = dash == std::string_view::npos ? text : text.substr(dash + 1);
  return last.empty() || (read_whole(last, fault.last) && fault.last >= fault.first);
}

void read_detail(const std::string& text, Fault& fault) {
  if (fault.effect == Effect::error) {
    fault.error = row_named(named_errors, text, "error number").number;
  } else if (fault.effect == Effect::port_down) {
    SettingList keys;
    keys.duration("outage", fault.outage, {std::chrono::microseconds{1}, std::chrono::hours{1}},
                  "");
    keys.all().front().assign(text);
  } else {
    throw InputError{"this fault takes no third part; leave it out"};
  }
}

Fault parse_fault(const std::string& word) try {
  std::istringstream parts{word};
  std::string name;
  std::string when;
  std::getline(std::getline(parts, name, ':'), when, ':');
  const FaultKind& kind = row_named(fault_kinds, name, "fault");
  Fault fault{.counted = kind.counted, .effect = kind.effect, .error = ENOMEM};
  if (!read_when(when, fault)) {
    throw InputError{fmt::format(
        "say when it strikes, counting from 1, as in {0}:7, {0}:7-9, {0}:7- or {0}:10%", name)};
  }
  if (std::string detail; std::getline(parts, detail)) read_detail(detail, fault);
  return fault;
} catch (const InputError& error) {
  throw InputError{fmt::format("device.faults: {}: {}", word, error.what())};
}

std::string describe_strike(const Fault& fault, Rank rank, const char* verb) {
  switch (fault.effect) {
    case Effect::error:
      return fmt::format("failed {} of rank {} with {}", verb, rank,
                         std::ranges::find(named_errors, fault.error, &NamedError::number)->name);
    case Effect::loss:
      return fmt::format("lost a datagram of rank {}", rank);
    case Effect::repetition:
      return fmt::format("repeated a datagram of rank {}", rank);
    case Effect::port_down:
      return fmt::format("took the port of rank {} down, at its {}", rank, verb);
    case Effect::death:
      break;
  }
  return fmt::format("killed rank {}, at its {}", rank, verb);
}

}  // namespace

Faults::Faults(const std::string& text) : spellings_(words_in(text)) {
  if (spellings_.size() > FaultPlan::most_faults) {
    throw InputError{fmt::format(
        "device.faults: a job takes at most {} faults, not {}; use a range, as in call:7-9",
        FaultPlan::most_faults, spellings_.size())};
  }
  for (const std::string& word : spellings_) plan_.faults.at(plan_.count++) = parse_fault(word);
}

std::vector<std::string> Faults::notes(std::span<const Channel* const> channels,
                                       const FaultCounts& counts) const {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < plan_.count; ++index) {
    const Fault& fault = plan_.faults.at(index);
    const auto counted = static_cast<std::size_t>(fault.counted);
    std::string outcome = fmt::format("never fired: the job made {} {}", counts.at(counted),
                                      counted_names.at(counted));
    std::uint64_t times = 0;
    std::uint64_t earliest = UINT64_MAX;
    for (const Channel* channel : channels) {
      const Strikes& strikes = channel->strikes.at(index);
      times += strikes.count;
      if (strikes.count == 0 || strikes.first_ordinal > earliest) continue;
      earliest = strikes.first_ordinal;
      outcome = describe_strike(fault, channel->setup.rank, strikes.first_verb.data());
    }
    if (times > 1) outcome += fmt::format(", and fired {} times in all", times);
    lines.push_back(fmt::format("device.faults: {} {}", spellings_[index], outcome));
  }
  return lines;
}

}  // namespace pollab::device
