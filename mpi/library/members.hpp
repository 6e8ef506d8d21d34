// An ordered set of the job's ranks: what MPI calls a group.
#pragma once

#include <memory>
#include <vector>

#include "pollab/engine/collectives/group.hpp"

namespace pollab::mpi {

/// Evenly spaced ranks take no memory. Others are listed once in a process, however many simulated
/// ranks hold the list.
class Members {
 public:
  struct Listing {
    std::vector<Rank> ranks;
    /// Members in the order of their ranks. The first search builds it.
    mutable std::vector<Rank> sorted;
    mutable std::weak_ptr<collectives::NodeMap> nodes;
  };

  Members() = default;
  Members(Rank size, Rank first, Rank stride)
      : size_(size),
        first_(first),
        stride_(stride),
        own_numbers_(first == 0 && stride == 1 ? size : 0) {}
  explicit Members(std::shared_ptr<const Listing> listing);
  [[nodiscard]] static Members of(std::vector<Rank> ranks);

  /// Room for the members of a new communicator, which no other has with this context and first
  /// member. Ranks of one process all get the same room, and receive the same bytes into it.
  [[nodiscard]] static std::shared_ptr<Listing> room_for(Context context, Rank first, Rank size);

  [[nodiscard]] Rank size() const { return size_; }
  /// Zero if the members are listed.
  [[nodiscard]] Rank stride() const { return stride_; }
  [[nodiscard]] Rank operator[](Rank member) const {
    return listing_ ? listing_->ranks[static_cast<std::size_t>(member)] : first_ + member * stride_;
  }
  /// True only if this is a member, and the job has the same number for it. That is quick to say.
  [[nodiscard]] bool is_own_number(Rank member) const {
    return static_cast<std::uint32_t>(member) < static_cast<std::uint32_t>(own_numbers_);
  }
  /// The member that a rank of the job is, or MPI_UNDEFINED.
  [[nodiscard]] Rank find(Rank rank) const { return is_own_number(rank) ? rank : search(rank); }
  [[nodiscard]] bool contains(Rank rank) const { return find(rank) >= 0; }
  [[nodiscard]] std::vector<Rank> ranks() const;
  [[nodiscard]] Members first(Rank count) const;
  /// The members that are, or are not, in `other` too.
  [[nodiscard]] Members filtered(const Members& other, bool in_other) const;
  [[nodiscard]] Members followed_by(const Members& other) const;
  /// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  [[nodiscard]] int compare(const Members& other) const;

  [[nodiscard]] collectives::Group team(Rank self, Context context, Tag tag) const;

 private:
  [[nodiscard, gnu::noinline]] Rank search(Rank rank) const;
  [[nodiscard]] std::shared_ptr<collectives::NodeMap> shared_nodes() const;

  Rank size_ = 0;
  Rank first_ = 0;
  Rank stride_ = 1;
  Rank own_numbers_ = 0;  ///< The size, if the members are the job's first ranks in order.
  std::shared_ptr<const Listing> listing_;
  mutable std::shared_ptr<collectives::NodeMap> nodes_;  ///< From the first collective on.
};

}  // namespace pollab::mpi
