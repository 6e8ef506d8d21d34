// Every kind of C++ variable that has to be a rank's own, and exceptions that cross an MPI call.
#include <mpi.h>

#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

inline int inline_variable = 1;
thread_local std::string per_thread = "t";

template <class T>
struct Holder {
  static inline T value = 2;
};

inline int& function_static() {
  static int value = 3;
  return value;
}

struct Witness {
  std::string text = "made";
  ~Witness() { std::cout << text + "\n"; }
} witness;

int main() {
  std::ios::sync_with_stdio(false);
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  inline_variable += rank;
  Holder<int>::value += rank;
  function_static() += rank;
  per_thread += std::to_string(rank);
  try {
    try {
      throw std::runtime_error{"e" + std::to_string(rank)};
    } catch (...) {
      MPI_Barrier(MPI_COMM_WORLD);
      throw;
    }
  } catch (const std::exception& error) {
    witness.text += std::string{" "} + error.what();
  }
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(std::chrono::milliseconds{2});
  if (std::chrono::steady_clock::now() - start < std::chrono::milliseconds{2}) return 1;
  for (const int value : {inline_variable, Holder<int>::value, function_static()})
    witness.text += " " + std::to_string(value);
  witness.text += " " + per_thread;
  MPI_Finalize();
}
