// The endpoint's temporary buffers, which are kept so that they stay registered.
#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

TEST(Scratch, TheSmallestKeptBlockThatFitsComesBack) {
  ScriptedCluster cluster(job_with_rings(2));
  Endpoint& endpoint = cluster[0];
  ScratchBlock large = endpoint.borrow(4 * rendezvous_bytes);
  ScratchBlock middling = endpoint.borrow(2 * rendezvous_bytes);
  const std::byte* expected = middling.memory.get();
  endpoint.give_back(std::move(large));
  endpoint.give_back(std::move(middling));
  EXPECT_EQ(endpoint.borrow(rendezvous_bytes).memory.get(), expected);
}

TEST(Scratch, BlocksThatAreOutgrownOrHugeAreNotKept) {
  ScriptedCluster cluster(job_with_rings(2));
  Endpoint& endpoint = cluster[0];
  endpoint.give_back(endpoint.borrow(2 * rendezvous_bytes));
  endpoint.give_back(endpoint.borrow(3 * rendezvous_bytes));
  EXPECT_EQ(endpoint.borrow(rendezvous_bytes).capacity, 3 * rendezvous_bytes);
  endpoint.give_back(endpoint.borrow(64 << 20));
  EXPECT_EQ(endpoint.borrow(rendezvous_bytes).capacity, rendezvous_bytes);
}

}  // namespace
}  // namespace pollab::scripts
