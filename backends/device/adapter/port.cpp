#include "pollab/backends/device/adapter/port.hpp"

#include <fmt/format.h>

#include "pollab/engine/errors.hpp"

namespace pollab::device {
namespace {

template <class Table>
auto& grown_to(Table& table, std::size_t index) {
  if (index >= table.size()) table.resize(index + 1);
  return table[index];
}

}  // namespace

void PostedReceives::add(const Receives& receives) {
  if (!runs_.empty() && runs_.back().capacity_bytes == receives.capacity_bytes &&
      runs_.back().has_valid_keys == receives.has_valid_keys) {
    runs_.back().count += receives.count;
  } else {
    runs_.push(receives);
  }
}

std::optional<Receives> PostedReceives::take() {
  if (runs_.empty()) return std::nullopt;
  return --runs_.front().count == 0 ? runs_.pop() : runs_.front();
}

PairAddress Port::address_of(const Pair& pair) const {
  const AdapterSpec& spec = channel_.adapter;
  return {spec.lid,
          static_cast<std::uint32_t>(spec.numbering.number_of(spec.slot, pair.settings.id.index))};
}

Pair& Port::pair_at(std::uint32_t index) {
  return grown_to(pairs_, index);
}

Pair* Port::find(PairId id) {
  return id.index < pairs_.size() && pairs_[id.index].settings.id == id ? &pairs_[id.index]
                                                                        : nullptr;
}

Pair* Port::find(PairAddress address) {
  const std::uint32_t index = channel_.adapter.numbering.index_of(address.number);
  if (is_closed || index >= pairs_.size()) return nullptr;
  return address_of(pairs_[index]) == address ? &pairs_[index] : nullptr;
}

PostedReceives& Port::receives(std::uint32_t queue) {
  return grown_to(receives_, queue);
}

void Port::update(const Region& region) {
  grown_to(regions_, Region::index_of(region.key)) = region;
}

// InfiniBand checks no key for an access of no bytes.
bool Port::permits(const RemoteAccess& access, std::uint32_t domain) const {
  const std::uint32_t index = Region::index_of(access.range.key);
  return access.range.bytes == 0 ||
         (index < regions_.size() &&
          regions_[index].permits(access.range, domain, access.rights_needed()));
}

void Port::land(Picoseconds due, const LandingBody& body, ConstBytes data) {
  if (is_closed) return;
  const Record<LandingBody> record{due, data.size(), body};
  if (!channel_.landings.has_room_for(sizeof record + data.size())) {
    throw RunError(fmt::format("more than {} GiB reached rank {} between two of its turns",
                               Log::capacity_bytes >> 30, rank_));
  }
  const Bytes space = append(channel_.landings, record);
  if (!data.empty()) std::memcpy(space.data(), data.data(), data.size());
  hosts_.wake_by(rank_, due);
}

void Port::land_last_outcome(const Pair& pair, Picoseconds due) {
  if (pair.last_accepted_serial > 0)
    land(due, Outcome{.pair = pair.settings.id, .serial = pair.last_accepted_serial});
}

}  // namespace pollab::device
