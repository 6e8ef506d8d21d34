#include "pollab/mpi/replay/prepare/wildcard_groups.hpp"

#include <algorithm>

namespace pollab::trace {
namespace {

bool is_settled_wildcard(const Event& event) {
  return (event.kind == Kind::receive || event.kind == Kind::probe) &&
         event.has(Flag::any_source) && !event.has(Flag::cancelled) && event.peer >= 0;
}

/// Equal room, so that every message fits every receive.
bool have_one_pattern(const Head& one, const Head& other) {
  return one.kind == other.kind && one.comm == other.comm && one.bytes == other.bytes &&
         one.has(Flag::any_tag) == other.has(Flag::any_tag) &&
         (one.has(Flag::any_tag) || one.tag == other.tag);
}

}  // namespace

std::optional<std::int32_t> WildcardGroups::add(const Event& event) {
  if (event.kind <= Kind::receive_claimed || event.kind == Kind::collective)
    entry_of(group_of_request_, event.request) = 0;
  const bool takes_probed = probe_ && event.kind == Kind::receive && event.comm == probe_->comm &&
                            event.peer == probe_->peer && event.tag == probe_->tag;
  if (takes_probed) {
    probe_.reset();
    if (event.request != 0) entry_of(group_of_request_, event.request) = group_;
    return std::nullopt;
  }
  if (is_settled_wildcard(event)) return join(event);
  if (!leaves_group_open(event)) {
    first_.reset();
    probe_.reset();
  }
  return std::nullopt;
}

std::int32_t WildcardGroups::join(const Event& event) {
  if (!first_ || probe_ || !have_one_pattern(*first_, event)) {
    ++group_;
    first_ = event;
    has_received_ = false;
  }
  probe_.reset();
  if (event.kind == Kind::probe && !event.has(Flag::claims)) probe_ = event;
  if (event.request != 0) entry_of(group_of_request_, event.request) = group_;
  has_received_ |= event.kind == Kind::probe || event.request == 0;
  constexpr std::int32_t tags = PreparedTrace::tags_in_block - PreparedTrace::reserved_tags;
  return spare_tags_ + PreparedTrace::reserved_tags + static_cast<std::int32_t>(group_ % tags);
}

bool WildcardGroups::leaves_group_open(const Event& event) {
  switch (event.kind) {
    case Kind::pause:
    case Kind::misses:
    case Kind::control:
    case Kind::receive_claimed:
      return true;
    case Kind::receive:
      return event.request != 0;
    case Kind::send:
      return event.request != 0 && !has_received_;
    case Kind::complete:
      has_received_ = true;
      return std::all_of(
          event.list.begin(), event.list.begin() + event.unit,
          [&](std::int64_t number) { return entry_of(group_of_request_, number) == group_; });
    default:
      return false;
  }
}

}  // namespace pollab::trace
