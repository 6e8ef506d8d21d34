#include "pollab/files/write_lock.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "files/scratch_folder.hpp"
#include "pollab/files/holder.hpp"

namespace pollab {
namespace {

using namespace std::chrono_literals;

class Locking : public ScratchFolder {
 protected:
  [[nodiscard]] std::filesystem::path claim() const { return folder_ / ".pollab-lock"; }

  static std::string refusal(const std::filesystem::path& place,
                             std::chrono::milliseconds patience = WriteLock::usual_patience) {
    return refusal_of([&] { WriteLock({place}, patience).confirm(); });
  }

  /// Leaves the claim that a holder would, but with nobody to keep it.
  [[nodiscard]] std::filesystem::path leave_claim(const Holder& holder) const {
    create_directory(claim());
    const std::ofstream empty{claim() / holder.file_name()};
    return claim() / holder.file_name();
  }

  const Holder elsewhere_{7, 7, "another-machine", "process 7 of ann on node7"};
};

TEST_F(Locking, RefusesASecondWriterByAnyPathAndLeavesNothingBehind) {
  const std::filesystem::path results = folder_ / "results";
  create_directory(results);
  create_directory_symlink(results, folder_ / "link");
  {
    const WriteLock first{{results, results / "trace.json"}};
    const auto names_this_process = testing::HasSubstr("by process " + std::to_string(getpid()));
    for (const char* path : {"results", "results/", "link", "link/../results", "link/trace.json"})
      EXPECT_THAT(refusal(folder_ / path), names_this_process) << path;
    EXPECT_NE(refusal_of([&] { WriteLock{{results / "other.json", results}}; }), "");
    EXPECT_EQ(refusal(results / "other.json"), "");
    first.confirm();
  }
  EXPECT_TRUE(is_empty(results));
}

TEST_F(Locking, TakesOverFromAHolderWhoseNumberAnotherProcessNowHas) {
  Holder earlier = Holder::this_process();
  --earlier.start_ticks;
  std::ignore = leave_claim(earlier);
  EXPECT_EQ(refusal(folder_), "");
}

TEST_F(Locking, TakesOverFromAHolderThatDiedAndWasNotYetWaitedFor) {
  const pid_t child = fork();
  if (child == 0) _exit(leave_claim(Holder::this_process()).empty());
  siginfo_t ended{};
  waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT);
  ASSERT_TRUE(exists(claim()));
  EXPECT_EQ(refusal(folder_), "");
  waitpid(child, nullptr, 0);
}

TEST_F(Locking, AHolderOnAnotherMachineLivesForAsLongAsItTouchesItsFile) {
  const std::filesystem::path file = leave_claim(elsewhere_);
  {
    // Its clock is years behind.
    const std::jthread keeper{[&](const std::stop_token& stop) {
      for (auto time = last_write_time(file) - 50'000h; !stop.stop_requested(); time += 1s) {
        last_write_time(file, time);
        std::this_thread::sleep_for(10ms);
      }
    }};
    EXPECT_THAT(refusal(folder_), testing::HasSubstr(elsewhere_.description));
  }
  EXPECT_EQ(refusal(folder_, 50ms), "");
}

TEST_F(Locking, AHolderShowsOtherMachinesThatItLives) {
  const WriteLock lock{{folder_}, 100ms};
  // The same file, under the name that it would have on another machine.
  const std::filesystem::path seen = folder_ / elsewhere_.file_name();
  create_hard_link(claim() / Holder::this_process().file_name(), seen);
  for (int look = 0; look < 2; ++look) EXPECT_TRUE(HolderWatch{10s}.is_alive(seen));
}

TEST_F(Locking, AHolderThatWasTakenForDeadStopsWritingAndLeavesItsSuccessorAlone) {
  std::filesystem::path successor;
  {
    const WriteLock lock{{folder_}};
    remove_all(claim());
    successor = leave_claim(elsewhere_);
    EXPECT_THAT(refusal_of([&] { lock.confirm(); }), testing::HasSubstr("taken over"));
  }
  EXPECT_TRUE(exists(successor));
}

TEST_F(Locking, OfManyThatFindADeadHolderNoTwoWriteAtOnce) {
  Holder dead = Holder::this_process();
  --dead.start_ticks;
  std::ignore = leave_claim(dead);
  const auto write_alone = [&] {
    for (int turns = 0; turns < 5;) {
      const std::string refused = refusal_of([&] {
        const WriteLock lock{{folder_}};
        if (!create_directory(folder_ / "writing")) _exit(1);
        std::this_thread::sleep_for(1ms);
        remove(folder_ / "writing");
        lock.confirm();
        ++turns;
      });
      if (!refused.empty() && refused.find("is being written") == std::string::npos) _exit(2);
      std::this_thread::sleep_for(1ms);
    }
    _exit(0);
  };
  std::vector<pid_t> writers(6);
  for (pid_t& writer : writers) {
    writer = fork();
    if (writer == 0) write_alone();
  }
  for (const pid_t writer : writers) {
    int status = -1;
    waitpid(writer, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST_F(Locking, APlaceThatCannotBeWrittenIsRefusedOnlyAtTheFirstWrite) {
  const WriteLock lock{{folder_ / "absent/profile.toml"}};
  EXPECT_THAT(refusal_of([&] { lock.confirm(); }), testing::HasSubstr("cannot write"));
}

}  // namespace
}  // namespace pollab
