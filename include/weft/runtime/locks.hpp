// Locks that the child of a `fork` never finds held: `fork` waits for them all, and both processes
// then release them.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <new>
#include <thread>

#include <weft/base/config.hpp>

namespace weft::detail {

/// For sections of a few instructions, where a mutex would double the cost.
class spin_lock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  WEFT_COLD void wait() const {
    for (int tries = 0; held_.load(std::memory_order_relaxed); ++tries) {
      if (tries > 200) std::this_thread::yield();
    }
  }

  std::atomic<bool> held_{false};
};

class fork_safe_locks;

struct fork_state {
  spin_lock first_use;  // held while `made_once` makes an object
  spin_lock listing;    // guards the list that starts at `newest`
  fork_safe_locks* newest = nullptr;
  std::atomic<bool> has_used_workers{false};
  /// Set in a child whose parent had. oneTBB's state there names threads that do not exist and
  /// locks that they held, so nothing may call it.
  std::atomic<bool> has_lost_workers{false};
};

inline constinit fork_state forking;

class fork_safe_locks {
 public:
  /// Its holder may run any code, and so take other locks.
  std::mutex outer;
  /// Its holder takes no other lock.
  spin_lock inner;

  WEFT_COLD fork_safe_locks() {
    const std::lock_guard lock(state_.listing);
    older_ = state_.newest;
    if (older_ != nullptr) older_->link_ = &older_;
    state_.newest = this;
  }

  WEFT_COLD ~fork_safe_locks() {
    const std::lock_guard lock(state_.listing);
    *link_ = older_;
    if (older_ != nullptr) older_->link_ = link_;
  }

  /// Newest first is the order in which a pool and its upstream lock. If a thread needs another
  /// order, this lets go of everything and tries again.
  WEFT_COLD static void lock_all() {
    for (;; std::this_thread::yield()) {
      forking.first_use.lock();
      forking.listing.lock();
      fork_safe_locks* busy = forking.newest;
      while (busy != nullptr && busy->try_outer()) busy = busy->older_;
      if (busy == nullptr) break;
      unlock_outer_before(busy);
    }
    for (auto* each = forking.newest; each != nullptr; each = each->older_) each->inner.lock();
  }

  WEFT_COLD static void unlock_all() {
    for (auto* each = forking.newest; each != nullptr; each = each->older_) each->inner.unlock();
    unlock_outer_before(nullptr);
  }

 private:
  bool try_outer() {
    for (int tries = 0; tries < 100; ++tries, std::this_thread::yield()) {
      if (outer.try_lock()) return true;
    }
    return false;
  }

  static void unlock_outer_before(const fork_safe_locks* end) {
    for (auto* each = forking.newest; each != end; each = each->older_) each->outer.unlock();
    forking.listing.unlock();
    forking.first_use.unlock();
  }

  fork_state& state_ = forking;              // a shared library may have a `forking` of its own
  fork_safe_locks** link_ = &state_.newest;  // what points to this
  fork_safe_locks* older_ = nullptr;
};

template <auto Make, class T>
WEFT_COLD T* make_once(std::atomic<T*>& object) {
  alignas(T) static std::byte storage[sizeof(T)];
  const std::lock_guard lock(forking.first_use);
  if (object == nullptr) object = new (storage) T(Make());
  return object;
}

/// The process's one result of `Make`, which may not call `made_once` itself. Unlike a static
/// variable, it is never half made in a child, and never destroyed, so static destructors may use
/// it.
template <auto Make>
auto& made_once() {
  static constinit std::atomic<decltype(Make())*> object{nullptr};
  auto* made = object.load(std::memory_order_acquire);
  return *(made != nullptr ? made : make_once<Make>(object));
}

template <class T>
T make_default() {
  return T();
}

}  // namespace weft::detail
