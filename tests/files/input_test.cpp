#include "pollab/files/input.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "files/scratch_folder.hpp"
#include "pollab/files/shape.hpp"

namespace pollab {
namespace {

using testing::HasSubstr;

class Input : public ScratchFolder {
 protected:
  static std::string refusal(const std::filesystem::path& path, const InputKind& kind) {
    return refusal_of([&] { return read_input(path, kind); });
  }
};

TEST_F(Input, IsReadUpToItsLimitAndNoFurther) {
  const std::string text(1 << 20, '#');
  std::ofstream{folder_ / "file"} << text;
  EXPECT_EQ(read_input(folder_ / "file", scenario_input), text);
  std::filesystem::resize_file(folder_ / "file", text.size() + 1);
  EXPECT_THAT(refusal(folder_ / "file", scenario_input), HasSubstr("larger than 1 MiB"));
  EXPECT_THAT(refusal("/dev/zero", scenario_input), HasSubstr("larger than 1 MiB"));
}

TEST_F(Input, ThatIsNoFileIsNamedForWhatItIs) {
  EXPECT_THAT(refusal(folder_, profile_input), HasSubstr("it is a folder"));
  EXPECT_THAT(refusal(folder_ / "absent", profile_input), HasSubstr("absent: No such file"));
  EXPECT_THAT(refusal("/dev/zero", journal_input), HasSubstr("a pipe or a device"));
}

TEST_F(Input, ComesThroughAPipeOnlyIfSomethingWritesToIt) {
  const std::filesystem::path pipe = folder_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(refusal(pipe, scenario_input), HasSubstr("nothing writes to it"));
  const std::jthread writer{[&] { std::ofstream{pipe} << "ranks = 2"; }};
  EXPECT_EQ(read_input(pipe, scenario_input), "ranks = 2");
}

std::string times(std::size_t count, const std::string& part) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(Shape, IsRefusedJustPastEachLimit) {
  const auto expect_limit = [](std::size_t most, const std::string& head, const std::string& part) {
    EXPECT_FALSE(find_shape_fault(head + times(most, part))) << part;
    EXPECT_TRUE(find_shape_fault(head + times(most + 1, part))) << part;
  };
  expect_limit(max_nesting - 1, "a", ".a");
  expect_limit(max_nesting - 1, "[a", " . \"]=\"");
  expect_limit(max_nesting, "a = ", "[\n");
  expect_limit(max_nesting, "", "{\"}\":");
  expect_limit(max_members, "", "[[rule]]\na = 1.5\n");
  expect_limit(max_members, "{", "\"a\":{\"b\":1},");
}

TEST(Shape, PassesOverStringsCommentsAndListsOfReals) {
  const std::string deep = times(100, "a.[");
  for (const std::string& text :
       {"# it's " + deep, "a = '" + deep + "\\'", "a = \"\\\"" + deep + '"',
        "a = \"\"\"\n\"" + deep + "\"\"\"\"", "a = '''it's" + deep + "'''", std::string{"a = \"\""},
        "a = [" + times(100, "1.5, ") + "]"}) {
    EXPECT_FALSE(find_shape_fault(text)) << text;
    EXPECT_THAT(refusal_of([&] { check_shape(text + '\n' + deep, "file"); }),
                testing::ContainsRegex("^file:[23]: .* at most 32"));
  }
}

}  // namespace
}  // namespace pollab
