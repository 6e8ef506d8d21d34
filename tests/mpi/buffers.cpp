// buffers HOW: round a ring, each rank sends and receives ten long messages, in buffers that it
// gets and gives up each time. The others allocate meanwhile, and would take each other's blocks.
#include <mpi.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>

namespace {

constexpr int rounds = 10;
constexpr std::size_t bytes = 100'000;

char* get(const std::string& how) {
  void* block = nullptr;
  if (how == "new") return new char[bytes];
  if (how == "vector") return std::allocator<char>{}.allocate(bytes);
  if (how == "malloc" || how == "realloc") block = std::malloc(bytes);
  if (how == "calloc") block = std::calloc(bytes, 1);
  if (how == "aligned") block = std::aligned_alloc(32, bytes);
  if (how == "memalign" && posix_memalign(&block, 4096, bytes) != 0) std::abort();
  if (how == "mmap")
    block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (how == "calloc" && static_cast<char*>(block)[bytes - 1] != 0) std::abort();
  return static_cast<char*>(block);
}

void give_up(const std::string& how, char* block) {
  if (how == "new") return delete[] block;
  if (how == "vector") return std::allocator<char>{}.deallocate(block, bytes);
  if (how == "mmap") return static_cast<void>(munmap(block, bytes));
  std::free(how == "realloc" ? std::realloc(block, 1) : block);
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = 1; round <= rounds; ++round) {
    char* out = get(argv[1]);
    char* in = get(argv[1]);
    std::fill_n(out, bytes, round);
    MPI_Sendrecv(out, bytes, MPI_CHAR, (rank + 1) % size, 0, in, bytes, MPI_CHAR,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (std::count(in, in + bytes, round) != bytes) MPI_Abort(MPI_COMM_WORLD, 1);
    give_up(argv[1], out);
    give_up(argv[1], in);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
