// Hollow buffers have an address and a size, but no memory. A simulated run that wants only the
// times sends from and into them: whatever would copy their bytes pays for that, and leaves it.
#pragma once

#include <cstdint>
#include <vector>

#include "pollab/engine/types.hpp"

namespace pollab {

inline constexpr int hollow_space_bits = 52;
/// No x86-64 or AArch64 process can map these addresses, so touching one by mistake faults.
inline constexpr std::uintptr_t first_hollow_address = std::uintptr_t{0x18} << hollow_space_bits;

/// A fabric that really moves the bytes may specialise this, and spare each message the test.
template <class F>
inline constexpr bool may_carry_hollow = true;

[[nodiscard]] inline bool is_hollow(std::uintptr_t address) {
  return address >> hollow_space_bits == first_hollow_address >> hollow_space_bits;
}
[[nodiscard]] inline bool is_hollow(const void* address) {
  return is_hollow(reinterpret_cast<std::uintptr_t>(address));
}
[[nodiscard]] inline bool either_is_hollow(const void* one, const void* other) {
  return is_hollow(one) || is_hollow(other);
}

[[nodiscard]] inline Bytes hollow_bytes(std::uint64_t offset, std::size_t size) {
  return {reinterpret_cast<std::byte*>(first_hollow_address + offset), size};
}

/// A payload that outlives its packet. A hollow one stays so.
class PayloadCopy {
 public:
  void assign(ConstBytes payload) {
    size_ = payload.size();
    if (is_hollow(payload.data())) return bytes_.clear();
    bytes_.assign(payload.begin(), payload.end());
  }
  [[nodiscard]] ConstBytes bytes() const {
    return bytes_.size() == size_ ? ConstBytes{bytes_} : hollow_bytes(0, size_);
  }

 private:
  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
};

}  // namespace pollab
