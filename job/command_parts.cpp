#include "pollab/job/command_parts.hpp"

#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "pollab/engine/errors.hpp"

namespace pollab {
namespace {

namespace fs = std::filesystem;

bool is_count_option(const std::string& word) {
  return word == "-n" || word == "-np";
}

Rank parse_count(const std::string& word) {
  Rank count = 0;
  const auto [rest, error] = std::from_chars(word.data(), word.data() + word.size(), count);
  if (error != std::errc{} || *rest != '\0' || count < 1)
    throw InputError{"\"" + word + "\" is not a number of ranks; write -n 3 PROGRAM"};
  return count;
}

}  // namespace

std::vector<std::string> split_command(const std::string& command) {
  wordexp_t expansion{};
  if (wordexp(command.c_str(), &expansion, WRDE_NOCMD | WRDE_UNDEF) != 0) {
    throw InputError{
        "no shell runs the command, so close its quotes, put quotes round any of | & ; < > ( ) { } "
        "and `, and name only variables that are set"};
  }
  std::vector<std::string> words{expansion.we_wordv, expansion.we_wordv + expansion.we_wordc};
  wordfree(&expansion);
  if (words.empty()) throw InputError{"the command names no program"};
  return words;
}

bool can_run(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::string find_executable(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (can_run(name)) return name;
    throw InputError{access(name.c_str(), F_OK) == 0
                         ? name + " is not an executable file; name the program, or chmod +x it"
                         : "there is no program " + name + "; check the path, or build it"};
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream folders{search_path != nullptr ? search_path : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (can_run(fs::path{folder} / name)) return fs::path{folder.empty() ? "." : folder} / name;
  }
  throw InputError{"there is no program " + name + " in PATH; for one in this folder, write ./" +
                   name};
}

std::vector<CommandPart> split_into_parts(const std::vector<std::string>& words) {
  std::vector<CommandPart> parts(1);
  for (const std::string& word : words) {
    if (word == ":") {
      parts.emplace_back();
    } else {
      parts.back().words.push_back(word);
    }
  }
  for (CommandPart& part : parts) {
    if (part.words.size() >= 2 && is_count_option(part.words[0])) {
      part.ranks = parse_count(part.words[1]);
      part.words.erase(part.words.begin(), part.words.begin() + 2);
    }
    if (part.words.empty())
      throw InputError{"a part of the command names no program; write SERVER : -n 3 CLIENT"};
  }
  return parts;
}

bool begins_part(const std::vector<std::string>& words, std::size_t position) {
  const auto opens = [&](std::size_t at) { return at == 0 || words[at - 1] == ":"; };
  if (opens(position)) return !is_count_option(words[position]);
  return position >= 2 && opens(position - 2) && is_count_option(words[position - 2]);
}

void share_out_ranks(std::vector<CommandPart>& parts, Rank ranks) {
  std::int64_t rest = ranks;
  for (const CommandPart& part : parts) rest -= part.ranks;
  const std::int64_t sharers = std::ranges::count(parts, 0, &CommandPart::ranks);
  if (sharers == 0 ? rest != 0 : rest < sharers || rest % sharers != 0) {
    throw InputError{"the job's " + std::to_string(ranks) +
                     " ranks cannot be shared among the parts of the command; begin each with -n "
                     "RANKS, and make them add up"};
  }
  for (CommandPart& part : parts) {
    if (part.ranks == 0) part.ranks = static_cast<Rank>(rest / sharers);
  }
}

}  // namespace pollab
