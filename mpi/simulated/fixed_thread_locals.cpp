#include "pollab/mpi/simulated/fixed_thread_locals.hpp"

#if defined(__x86_64__)

// The linker puts this section after all other thread-local ones.
asm(R"(
  .pushsection .tcommon, "awT", @nobits
  .balign 64
  .globl pollab_thread_local_room
  .hidden pollab_thread_local_room
  .type pollab_thread_local_room, @object
pollab_thread_local_room:
  .zero 16384
  .popsection
)");
extern "C" __thread std::byte pollab_thread_local_room[16384];

std::span<std::byte> pollab::mpi::fixed_thread_locals(const Elf64_Phdr& segment) {
  constexpr std::size_t room_alignment = 64;
  const std::span<std::byte> room{pollab_thread_local_room};
  const std::size_t bytes = segment.p_memsz + -segment.p_memsz % segment.p_align;
  const bool fits = room.data() + room.size() == __builtin_thread_pointer() &&
                    bytes <= room.size() && segment.p_align <= room_alignment;
  return room.last(fits ? bytes : 0);
}

#else

std::span<std::byte> pollab::mpi::fixed_thread_locals(const Elf64_Phdr& /*segment*/) {
  return {};
}

#endif
