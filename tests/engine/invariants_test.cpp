// The engine notices when its accounts go wrong. These checks are live here in every build.
#include <gmock/gmock.h>

#include "engine/scripts.hpp"

namespace pollab::scripts {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Rank 0 sends two messages, and rank 1 answers. Empty if nothing goes wrong.
std::string diagnosis_with(std::size_t bytes, const std::function<void(Post&)>& tamper) {
  ScriptedCluster cluster(job_with_rings(2),
                          {.registration_failure_percent = 100, .defects = {.tamper = tamper}});
  const auto sender = [bytes](Endpoint& self) {
    for (int count = 0; count < 2; ++count) self.send(Buffer(bytes), {1, 0}, synchronously);
    self.recv({}, {1, 0});
  };
  const auto receiver = [bytes](Endpoint& self) {
    Buffer buffer(bytes);
    for (int count = 0; count < 2; ++count) self.recv(buffer, {0, 0});
    self.send({}, {0, 0});
  };
  return run_programs(cluster, {sender, receiver}).diagnosis;
}

auto breaks_invariant(Rank rank, const std::string& function) {
  return AllOf(HasSubstr("the engine of rank " + std::to_string(rank) + " broke an invariant"),
               HasSubstr(" in " + function + ": "));
}

TEST(Invariants, HoldOnAnHonestFabric) {
  for (const std::size_t bytes : {std::size_t{8}, rendezvous_bytes})
    EXPECT_EQ(diagnosis_with(bytes, [](Post&) {}), "");
}

TEST(Invariants, CatchACreditFromNowhere) {
  EXPECT_THAT(diagnosis_with(8, [](Post& post) { post.header.credits *= 2; }),
              breaks_invariant(1, "take_credits"));
}

TEST(Invariants, CatchASequenceNumberUsedTwice) {
  EXPECT_THAT(diagnosis_with(8, [](Post& post) { post.header.sequence = 0; }),
              breaks_invariant(1, "park"));
}

TEST(Invariants, CatchMoreBytesThanWereSent) {
  const auto lengthen = [](Post& post) {
    if (post.header.kind == PacketKind::data) post.payload.emplace_back();
  };
  EXPECT_THAT(diagnosis_with(rendezvous_bytes, lengthen), breaks_invariant(1, "on_data"));
}

TEST(Invariants, CatchAnAnswerToARequestThatIsOver) {
  const auto acknowledge_again = [](Post& post) {
    if (post.header.kind == PacketKind::closing)
      post.header = {.kind = PacketKind::acknowledgement, .sequence = post.header.sequence};
  };
  EXPECT_THAT(diagnosis_with(8, acknowledge_again), breaks_invariant(0, "dispatch"));
}

}  // namespace
}  // namespace pollab::scripts
