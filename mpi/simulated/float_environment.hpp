// A thread's rounding mode, floating-point traps and flags.
#pragma once

#include <cfenv>
#include <cstdint>

namespace pollab::mpi {

/// A new one is what a process starts with.
class FloatEnvironment {
#if defined(__x86_64__)
  // This runs twice in each MPI call, and fegetenv and fesetenv take longer than most calls do.
 public:
  [[nodiscard]] static FloatEnvironment current() {
    FloatEnvironment now;
    asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                 : "=m"(now.sse_), "=m"(now.x87_modes_), "=a"(now.x87_flags_));
    now.x87_flags_ &= flag_bits;
    return now;
  }

  [[nodiscard]] bool has_default_modes() const {
    return (sse_ & ~flag_bits) == FloatEnvironment{}.sse_ &&
           x87_modes_ == FloatEnvironment{}.x87_modes_;
  }

  void install() const {
    const FloatEnvironment now = current();
    if (now.x87_modes_ != x87_modes_ || now.x87_flags_ != x87_flags_) [[unlikely]]
      install_x87();
    if (now.sse_ != sse_) asm volatile("ldmxcsr %0" : : "m"(sse_));
  }

 private:
  static constexpr std::uint32_t flag_bits = 0x3f;

  [[gnu::noinline]] void install_x87() const {
    std::fenv_t whole;
    std::fegetenv(&whole);
    whole.__control_word = x87_modes_;
    whole.__status_word = x87_flags_;
    std::fesetenv(&whole);
  }

  std::uint32_t sse_ = 0x1f80;
  std::uint16_t x87_modes_ = 0x37f;
  std::uint16_t x87_flags_ = 0;
#else
 public:
  [[nodiscard]] static FloatEnvironment current() {
    FloatEnvironment now;
    std::fegetenv(&now.whole_);
    return now;
  }
  [[nodiscard]] bool has_default_modes() const {
    return false;
  }
  void install() const {
    std::fesetenv(&whole_);
  }

 private:
  std::fenv_t whole_{};
#endif
};

}  // namespace pollab::mpi
