// Asks dlib's global optimiser where to look next. optimiser.cpp, one folder up, starts it.
//
//     optimiser SEED COUNT "SIZE..." "SCORE INDEX..."...
//
// Prints COUNT positions, one to a line. A higher score is better.
#include <dlib/global_optimization/global_function_search.h>

#include <cmath>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Vector = dlib::matrix<double, 0, 1>;

Vector read_numbers(const std::string& text) {
  std::istringstream words{text};
  return dlib::mat(std::vector<double>{std::istream_iterator<double>{words}, {}});
}

void propose(const std::vector<std::string>& arguments) {
  const Vector sizes = read_numbers(arguments.at(2));
  std::vector<dlib::function_evaluation> seen;
  for (std::size_t at = 3; at < arguments.size(); ++at) {
    const Vector numbers = read_numbers(arguments[at]);
    seen.emplace_back(dlib::remove_row(numbers, 0), numbers(0));
  }
  // As reals, each value has an equal share of its axis, and the trust region steps apply too.
  constexpr double margin = 0.49;
  const dlib::function_spec space{dlib::uniform_matrix<double>(sizes.size(), 1, -margin),
                                  sizes - (1 - margin)};
  dlib::global_function_search search{{space}, {seen}};
  search.set_seed(std::stoll(arguments.at(0)));

  // While a request is open, the next ones keep away from it.
  std::vector<dlib::function_evaluation_request> open;
  for (std::size_t left = std::stoul(arguments.at(1)); left > 0; --left) {
    for (const double index : open.emplace_back(search.get_next_x()).x())
      std::cout << std::lround(index) << ' ';
    std::cout << '\n';
  }
}

}  // namespace

int main(int count, char** words) try {
  propose({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pollab's optimiser: " << error.what() << '\n';
  return 1;
}
