#include "pollab/backends/scripted/network.hpp"

#include "pollab/backends/scripted/transport.hpp"

namespace pollab::scripted {

Transport& Network::transport(Rank rank) const {
  return *transports_.at(static_cast<std::size_t>(rank));
}

void Network::post(Post post) {
  ++actions_;
  if (observers.on_post) observers.on_post(post);
  const Lane lane{post.from, post.to, post.is_ordered()};
  lanes_[lane].push_back(std::move(post));
}

void Network::note_read(const Post& post) {
  ++actions_;
  if (observers.on_read && post.is_packet()) observers.on_read(post);
}

const std::deque<Post>& Network::in_flight(Lane lane) const {
  static const std::deque<Post> nothing;
  const auto found = lanes_.find(lane);
  return found == lanes_.end() ? nothing : found->second;
}

bool Network::deliver(Lane lane) {
  const auto found = lanes_.find(lane);
  if (found == lanes_.end() || !transport(lane.to).accepts(found->second.front())) return false;
  Post post = std::move(found->second.front());
  found->second.pop_front();
  if (found->second.empty()) lanes_.erase(found);

  ++actions_;
  transport(lane.ordered ? lane.to : lane.from).receive(std::move(post));
  if (lane.ordered) transport(lane.from).note_delivered(lane.to);
  return true;
}

void Network::list_deliverable(std::vector<Lane>& lanes) const {
  lanes.clear();
  for (const auto& [lane, posts] : lanes_) {
    if (transport(lane.to).accepts(posts.front())) lanes.push_back(lane);
  }
}

}  // namespace pollab::scripted
