#include "pollab/backends/device/rank/cycle_counter.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "pollab/backends/device/rank/clocks.hpp"
#include "pollab/backends/device/rank/runtime.hpp"
#include "pollab/backends/device/rank/signals.hpp"

// Does what `rdtsc` does, and changes no other register. A detour calls it, which has stepped over
// the red zone and pushed the program's address, and the unwind table leads straight to that.
asm(R"(
  .pushsection .text
pollab_rdtsc:
  .cfi_startproc
  .cfi_def_cfa_offset 144
  .cfi_offset %rip, -136
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -152
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rcx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  sub $2752, %rsp  # for all vector registers up to AVX-512's
  and $-64, %rsp
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  mov %rdx, \offset(%rsp)
  .endr
  mov $0xe6, %eax
  xsave (%rsp)
  call pollab_read_cycles
  mov %rax, %rcx
  xor %edx, %edx
  mov $0xe6, %eax
  xrstor (%rsp)
  mov %ecx, %eax
  shr $32, %rcx
  mov %ecx, %edx
  lea -56(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rcx
  pop %\register
  .endr
  pop %rbp
  ret
  .cfi_endproc
  .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] void pollab_rdtsc();

[[gnu::used]] std::uint64_t pollab_read_cycles() {
  using namespace pollab::device;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(rank::duration_of(time) / cycle);
}
}

namespace pollab::device::rank {
namespace {

using namespace std::string_literals;

constexpr std::string_view rdtsc = "\x0f\x31";
constexpr std::string_view rdtscp = "\x0f\x01\xf9";
/// `shl $32, %rdx`, which compilers put next. With it there is room for a jump.
constexpr std::string_view shift = "\x48\xc1\xe2\x20";
constexpr long page_bytes = 4096;

bool is_at(long address, std::string_view code) {
  // Byte by byte, since the page may end after a shorter instruction.
  return std::ranges::mismatch(code, std::span{reinterpret_cast<const char*>(address), code.size()})
             .in1 == code.end();
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string jump(long from, long to) {
  return "\xe9" + bytes_of(static_cast<std::int32_t>(to - (from + 5)));
}

bool write_code(long address, const std::string& code) {
  const long first_page = address / page_bytes * page_bytes;
  const long bytes = address + std::ssize(code) - first_page;
  if (to_kernel(SYS_mprotect, first_page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
    return false;
  code.copy(reinterpret_cast<char*>(address), code.size());
  return to_kernel(SYS_mprotect, first_page, bytes, PROT_READ | PROT_EXEC) == 0;
}

/// A trap takes microseconds, and Open MPI reads the counter on every eighth pass of its loop.
void make_detour(long site) {
  constexpr long reach_bytes = 1L << 30;
  const long detour = to_kernel(SYS_mmap, std::max(site - reach_bytes, 0L), page_bytes, PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const long after = site + std::ssize(rdtsc) + std::ssize(shift);
  std::string code = "\x48\x8d\x64\x24\x80"s                  // lea -128(%rsp), %rsp
                     + "\x48\xb8" + bytes_of(after) + '\x50'  // push of the program's address
                     + "\x48\xb8" + bytes_of(&pollab_rdtsc) + "\xff\xd0"  // call
                     + "\x48\x8d\xa4\x24"s + bytes_of(136)                // lea 136(%rsp), %rsp
                     + std::string{shift};
  code += jump(detour + std::ssize(code), after);
  const bool is_made = std::in_range<std::int32_t>((detour - site) * 3 / 2) &&
                       write_code(detour, code) && write_code(site, jump(site, detour));
  if (!is_made) to_kernel(SYS_munmap, detour, page_bytes);
}

void on_fault(int signal_number, siginfo_t* cause, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const long site = registers[REG_RIP];
  const bool is_trap = cause->si_code == SI_KERNEL && this_thread != nullptr;
  if (!is_trap || !(is_at(site, rdtsc) || is_at(site, rdtscp))) {
    return pass_to_program(signal_number, cause, context);
  }
  if (is_at(site, rdtscp)) {
    registers[REG_RCX] = 0;
    registers[REG_RIP] += std::ssize(rdtscp);
  } else {
    if (is_at(site + std::ssize(rdtsc), shift)) make_detour(site);
    if (!is_at(site, rdtsc)) return;
    registers[REG_RIP] += std::ssize(rdtsc);
  }
  const std::uint64_t cycles = pollab_read_cycles();
  registers[REG_RAX] = static_cast<std::uint32_t>(cycles);
  registers[REG_RDX] = static_cast<greg_t>(cycles >> 32);
}

}  // namespace

void emulate_cycle_counter() {
  reserve_signal(SIGSEGV, on_fault);
}

}  // namespace pollab::device::rank
