#include "pollab/mpi/library/members.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string_view>

#include "pollab/engine/collectives/levels.hpp"

namespace pollab::mpi {
namespace {

using Listing = Members::Listing;
using Listings = std::map<std::uint64_t, std::weak_ptr<Listing>>;

/// The live listing under `key`, or else a new one that `make` fills.
template <class Make>
std::shared_ptr<Listing> shared_listing(Listings& listings, std::uint64_t key, Make make) {
  if (auto known = listings[key].lock()) return known;
  const auto forget = [&listings, key](Listing* listing) {
    listings.erase(key);
    delete listing;
  };
  std::shared_ptr<Listing> listing{new Listing{make()}, forget};
  listings[key] = listing;
  return listing;
}

bool evenly_spaced(const std::vector<Rank>& ranks) {
  const auto breaks_step = [&](Rank one, Rank next) { return next - one != ranks[1] - ranks[0]; };
  return std::adjacent_find(ranks.begin(), ranks.end(), breaks_step) == ranks.end();
}

}  // namespace

Members::Members(std::shared_ptr<const Listing> listing)
    : size_(static_cast<Rank>(listing->ranks.size())), stride_(0), listing_(std::move(listing)) {}

Members Members::of(std::vector<Rank> ranks) {
  const auto size = static_cast<Rank>(ranks.size());
  if (size == 0) return {};
  if (evenly_spaced(ranks)) return {size, ranks[0], size > 1 ? ranks[1] - ranks[0] : 1};

  // Never destroyed, since a program may free a group from its own destructors.
  static auto& by_content = *new Listings;
  const std::size_t hash = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(ranks.data()), ranks.size() * sizeof(Rank)});
  auto listing = shared_listing(by_content, hash, [&] { return ranks; });
  if (listing->ranks != ranks) listing = std::make_shared<Listing>(Listing{std::move(ranks)});
  return Members{listing};
}

std::shared_ptr<Listing> Members::room_for(Context context, Rank first, Rank size) {
  static auto& by_communicator = *new Listings;
  const std::uint64_t key = std::uint64_t{context} << 32 | static_cast<std::uint32_t>(first);
  return shared_listing(by_communicator, key,
                        [size] { return std::vector<Rank>(static_cast<std::size_t>(size)); });
}

Rank Members::search(Rank rank) const {
  if (!listing_) {
    const Rank distance = rank - first_;
    const Rank member = stride_ == 1 ? distance : distance / stride_;
    return member >= 0 && member < size_ && member * stride_ == distance ? member : MPI_UNDEFINED;
  }
  std::vector<Rank>& sorted = listing_->sorted;
  const auto rank_of = [this](Rank member) { return (*this)[member]; };
  if (sorted.empty()) {
    sorted.resize(listing_->ranks.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {}, rank_of);
  }
  const auto found = std::ranges::lower_bound(sorted, rank, {}, rank_of);
  return found != sorted.end() && rank_of(*found) == rank ? *found : MPI_UNDEFINED;
}

std::vector<Rank> Members::ranks() const {
  std::vector<Rank> all;
  all.reserve(static_cast<std::size_t>(size_));
  for (Rank member = 0; member < size_; ++member) all.push_back((*this)[member]);
  return all;
}

Members Members::first(Rank count) const {
  if (!listing_) return {count, first_, stride_};
  return count == size_ ? *this : of({listing_->ranks.begin(), listing_->ranks.begin() + count});
}

Members Members::filtered(const Members& other, bool in_other) const {
  std::vector<Rank> kept = ranks();
  std::erase_if(kept, [&](Rank rank) { return other.contains(rank) != in_other; });
  return of(std::move(kept));
}

Members Members::followed_by(const Members& other) const {
  std::vector<Rank> all = ranks();
  for (Rank member = 0; member < other.size_; ++member) all.push_back(other[member]);
  return of(std::move(all));
}

int Members::compare(const Members& other) const {
  if (size_ != other.size_) return MPI_UNEQUAL;
  int result = MPI_IDENT;
  for (Rank member = 0; member < size_; ++member) {
    if ((*this)[member] == other[member]) continue;
    if (!other.contains((*this)[member])) return MPI_UNEQUAL;
    result = MPI_SIMILAR;
  }
  return result;
}

std::shared_ptr<collectives::NodeMap> Members::shared_nodes() const {
  using Known = std::weak_ptr<collectives::NodeMap>;
  static auto& by_spacing = *new std::map<std::array<Rank, 3>, Known>;
  Known& known = listing_ ? listing_->nodes : by_spacing[{size_, first_, stride_}];
  auto nodes = known.lock();
  if (!nodes) known = nodes = std::make_shared<collectives::NodeMap>();
  return nodes;
}

collectives::Group Members::team(Rank self, Context context, Tag tag) const {
  if (!nodes_) nodes_ = shared_nodes();
  collectives::Group group{.size = size_,
                           .self = self,
                           .first = first_,
                           .stride = stride_,
                           .context = context,
                           .tag = tag,
                           .nodes = nodes_};
  if (listing_) group.listed = {listing_, &listing_->ranks};
  return group;
}

}  // namespace pollab::mpi
