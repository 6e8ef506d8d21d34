// Seeded choices that come out the same with every compiler and standard library, so that a seed
// replays a failure anywhere. The standard's distributions do not promise that.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace pollab::scripted {

/// The SplitMix64 generator.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}
  /// One of many unrelated streams from the same seed.
  Dice(std::uint64_t seed, std::uint64_t stream)
      : state_(Dice(Dice(seed).next() + stream).next()) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  template <class T>
  T below(T end) {
    return static_cast<T>(next() % static_cast<std::uint64_t>(end));
  }
  bool percent(std::uint32_t chance) { return chance > 0 && below(100U) < chance; }

  template <class T>
  T among(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace pollab::scripted
