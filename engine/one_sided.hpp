// Access to memory that another rank has exposed. What the adapter can do, it does alone. The rest
// is served by the target's progress. docs/concepts/one-sided.md says which is which.
#pragma once

#include <vector>

#include "pollab/engine/endpoint.hpp"
#include "pollab/engine/fabric.hpp"

namespace pollab {

/// The same on all ranks that share the window. It has nothing to do with messages' contexts.
using WindowId = std::uint32_t;

/// One rank's part of a window, which has one lock. The rank may be the caller's own.
struct WindowAt {
  Rank rank = 0;
  WindowId window = 0;
};

/// Does at the target what the engine knows nothing of, such as datatypes and reductions.
class WindowServer {
 public:
  virtual ~WindowServer() = default;
  /// Runs inside the target's progress, perhaps on its progress thread, and may use `endpoint` only
  /// to `charge`. Nothing else is served meanwhile. `question` may be unaligned.
  virtual std::vector<std::byte> serve(Endpoint& endpoint, Rank origin, ConstBytes question) = 0;
};

struct WindowOptions {
  /// It must outlive the window. Without one, the window takes no questions.
  WindowServer* server = nullptr;
  /// Lets `update` go to the adapter, whose atomics are not atomic with the CPU's. So this is a
  /// promise, by all ranks alike, that no server touches a word while it may be updated.
  bool adapter_atomics = false;
};

enum class LockMode : std::uint8_t { shared, exclusive };

/// Requests are waited for, released and detached through the endpoint, and cannot be cancelled.
/// A buffer belongs to the engine until its request is complete. Misuse throws RunError.
///
/// What one origin has served at one target is served in the order started, and so are its updates.
/// A put or get is ordered with nothing, except by a flush or an unlock.
class OneSided {
 public:
  // None of these four communicates. A window is open at both ends of every access to it.
  virtual void open_window(WindowId window, WindowOptions options = {}) = 0;
  /// Also withdraws its memory.
  virtual void close_window(WindowId window) = 0;
  /// Returns how origins name the first byte; they add offsets to the address. The key is zero if
  /// the adapter cannot reach the memory, and every access with a key of zero is served.
  virtual RemoteAddress expose(WindowId window, Bytes memory) = 0;
  virtual void withdraw(WindowId window, RemoteAddress exposed) = 0;

  /// Complete once `data` may be reused, which may be before it has arrived.
  virtual Request put(ConstBytes data, WindowAt to, RemoteAddress place) = 0;
  virtual Request get(Bytes buffer, WindowAt from, RemoteAddress place) = 0;
  /// Changes a 64-bit word atomically. `before` takes its old value, or is empty.
  virtual Request update(AtomicUpdate change, Bytes before, WindowAt at, RemoteAddress place) = 0;
  /// Gives the target's server a question of any length. Its status has the answer's size.
  virtual Request ask(std::vector<std::byte> question, Bytes answer, WindowAt at) = 0;
  /// The same without an answer, and complete once it has left.
  virtual Request tell(std::vector<std::byte> question, WindowAt at) = 0;

  /// Complete once all that this rank has started there is complete at both ends. With
  /// `any_source` for the rank, it covers the whole window.
  virtual Request flush(WindowAt at) = 0;
  /// Complete once it is held. WindowLock, in window.hpp, gives the order of grants.
  virtual Request lock(WindowAt at, LockMode mode) = 0;
  /// Flushes, and then gives up a lock that is held.
  virtual Request unlock(WindowAt at) = 0;

 protected:
  ~OneSided() = default;
};

}  // namespace pollab
