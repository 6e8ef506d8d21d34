// Owning handles for the objects of libibverbs, and its three ways of failing as one exception.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "pollab/engine/fabric.hpp"

namespace pollab::verbs {

struct Destroy {
  void operator()(ibv_device** list) const { ibv_free_device_list(list); }
  void operator()(ibv_context* context) const { ibv_close_device(context); }
  void operator()(ibv_pd* domain) const { ibv_dealloc_pd(domain); }
  void operator()(ibv_mr* region) const { ibv_dereg_mr(region); }
  void operator()(ibv_comp_channel* channel) const { ibv_destroy_comp_channel(channel); }
  void operator()(ibv_cq* queue) const { ibv_destroy_cq(queue); }
  void operator()(ibv_srq* queue) const { ibv_destroy_srq(queue); }
  void operator()(ibv_qp* pair) const { ibv_destroy_qp(pair); }
  void operator()(ibv_ah* address) const { ibv_destroy_ah(address); }
};

template <class T>
using Owned = std::unique_ptr<T, Destroy>;

/// Some providers, such as bnxt_re, refuse arguments without setting errno.
[[noreturn]] inline void throw_failure(int error, const char* call) {
  throw std::system_error{error != 0 ? error : EINVAL, std::generic_category(), call};
}

/// For calls that return null and set errno.
template <class T>
Owned<T> own(T* object, const char* call) {
  if (object == nullptr) throw_failure(errno, call);
  return Owned<T>{object};
}

/// For calls that return an error number, or -1 with errno.
inline void check(int status, const char* call) {
  if (status != 0) throw_failure(status > 0 ? status : errno, call);
}

/// A region's two keys travel as one.
[[nodiscard]] inline MemoryKey key_of(const ibv_mr& region) {
  return MemoryKey{region.lkey} << 32 | region.rkey;
}
[[nodiscard]] inline std::uint32_t local_key(MemoryKey key) {
  return static_cast<std::uint32_t>(key >> 32);
}
[[nodiscard]] inline std::uint32_t remote_key(MemoryKey key) {
  return static_cast<std::uint32_t>(key);
}

}  // namespace pollab::verbs
