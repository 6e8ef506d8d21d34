// A seeded fuzzer for readers of text.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "pollab/engine/errors.hpp"

namespace pollab {

/// The words, numbers and strings of TOML or JSON.
inline std::vector<std::string_view> tokens_of(std::string_view text) {
  constexpr std::string_view separators = " \n,:=[]{}";
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    const bool is_string = text[at] == '"';
    const std::size_t end =
        std::min(text.size(), is_string ? std::min(text.find('"', at + 1), text.size()) + 1
                                        : text.find_first_of(separators, at));
    tokens.push_back(text.substr(at, end - at));
    at = end;
  }
  return tokens;
}

/// Most changes leave the syntax sound, so that they reach what lies behind the parser.
inline std::string mutated(std::string text, std::mt19937& dice) {
  static const std::vector<std::string> awkward = {
      "-1",   "0",     "1",  "3",  "1.5",  "100001", "4294967296", "1e308",  "18446744073709551615",
      "true", "null",  "[]", "{}", "[[]]", "[1, 2]", "\"\"",       "\"zz\"", "\"-1 ns\"",
      "\xff", "1e-320"};
  const auto pick = [&](const auto& items) { return items[dice() % items.size()]; };
  const std::vector<std::string_view> tokens = tokens_of(text);
  const std::string_view token = pick(tokens);
  const auto at = static_cast<std::size_t>(token.data() - text.data());
  switch (dice() % 10) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.erase(at, text.find('\n', at) - at);
    case 2:
    case 3:
      return text.replace(at, token.size(), std::string{pick(tokens)});
    default:
      return text.replace(at, token.size(), pick(awkward));
  }
}

/// `use` must take each changed text or refuse it with an InputError, and must do some of each.
template <class Use>
void try_mutations(const std::string& text, unsigned count, Use use) {
  unsigned refused = 0;
  for (unsigned seed = 1; seed <= count; ++seed) {
    std::mt19937 dice{seed};
    const std::string changed = mutated(text, dice);
    try {
      use(changed);
    } catch (const InputError&) {
      ++refused;
    } catch (const std::exception& error) {
      const auto at = std::ranges::mismatch(changed, text).in1 - changed.begin();
      ADD_FAILURE() << "seed " << seed << ": " << error.what() << ", near "
                    << changed.substr(static_cast<std::size_t>(std::max(at - 60, 0L)), 120);
    }
  }
  EXPECT_GT(refused, 0U);
  EXPECT_LT(refused, count);
}

}  // namespace pollab
