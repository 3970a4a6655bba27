// Counts the owners of a block of memory. Every formula owns its tensors for a few nanoseconds, and
// atomic additions would take most of that time. So a tensor's count is *biased*: the thread that
// made the tensor keeps a share of the count apart, and changes it with plain stores.
//
// While the tensor lives, no other owner can be the last. When the tensor ends on that thread, the
// shares become one atomic count. If it ends on another while views or formulas remain, they cannot
// be joined: the block is then *parked* in a list, and its owners check under a lock for the last.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <thread>
#include <utility>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/locks.hpp>

namespace weft::detail {

#if defined(__linux__) && defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
/// Reading a register spares a call into the C library.
using thread_key = const void*;
inline thread_key calling_thread() { return __builtin_thread_pointer(); }
#else
using thread_key = std::thread::id;
inline thread_key calling_thread() { return std::this_thread::get_id(); }
#endif

/// The first cache line of a block.
class alignas(cache_line) owner_count {
 public:
  /// The first owner of a biased block is not counted, and must leave by `remove_first`.
  owner_count(std::pmr::memory_resource* resource, std::size_t bytes, bool is_biased)
      : shared_(is_biased ? biased_flag : one),
        thread_(is_biased ? calling_thread() : thread_key()),
        resource_(resource),
        bytes_(bytes) {}

  WEFT_NOINLINE void add() noexcept {
    if (is_biased_to_caller()) return change_own(1);
    shared_.fetch_add(one + one_change, std::memory_order_relaxed);
  }

  WEFT_NOINLINE void remove() noexcept {
    if (parked_in_.load(std::memory_order_acquire) != nullptr) [[unlikely]]
      return remove_parked();
    if (is_biased_to_caller()) return change_own(-1);
    if (is_zero(shared_.fetch_sub(one, std::memory_order_acq_rel) - one)) free();
  }

  WEFT_NOINLINE void remove_first() noexcept {
    if ((shared_.load(std::memory_order_relaxed) & biased_flag) == 0) return remove();
    if (has_no_owners()) return free();
    return is_biased_to_caller() ? join_shares(0) : park();
  }

  /// For the first owner: whether it is the only one.
  bool is_sole() const noexcept {
    const std::uint64_t shared = shared_.load(std::memory_order_acquire);
    return (shared & biased_flag) != 0 ? has_no_owners() : is_zero(shared - one);
  }

 private:
  /// In `shared_`, 40 bits count owners, and may wrap while the block is biased. The bits above
  /// tell whether it has been added to between two looks.
  static constexpr std::uint64_t biased_flag = 1;
  static constexpr std::uint64_t one = 2;
  static constexpr std::uint64_t one_change = one << 40;

  /// A ring of blocks.
  struct parking {
    fork_safe_locks locks;
    owner_count* first = nullptr;
  };

  static bool is_zero(std::uint64_t count) { return count % one_change == 0; }

  bool is_biased_to_caller() const {
    return thread_.load(std::memory_order_relaxed) == calling_thread();
  }

  void change_own(int by) {
    own_.store(own_.load(std::memory_order_relaxed) + static_cast<std::uint64_t>(by) * one,
               std::memory_order_release);
  }

  /// For a biased block, on any thread. It may miss an owner that is leaving, never one that stays.
  bool has_no_owners() const {
    const std::uint64_t shared = shared_.load(std::memory_order_acquire);
    return is_zero(shared - biased_flag + own_.load(std::memory_order_acquire)) &&
           shared_.load(std::memory_order_acquire) == shared;
  }

  void join_shares(std::uint64_t leaving) {
    thread_.store({}, std::memory_order_relaxed);
    const std::uint64_t change = own_.load(std::memory_order_relaxed) - biased_flag - leaving;
    if (is_zero(shared_.fetch_add(change, std::memory_order_acq_rel) + change)) free();
  }

  void free() { resource_->deallocate(this, bytes_, cache_line); }

  WEFT_COLD void park() {
    parking& lot = made_once<make_default<parking>>();
    std::unique_lock lock(lot.locks.inner);
    next_ = lot.first != nullptr ? lot.first : (previous_ = this);
    previous_ = next_->previous_;
    previous_->next_ = next_->previous_ = lot.first = this;
    parked_in_.store(&lot, std::memory_order_release);
    // An owner that left while its block was being parked went unseen. So each newcomer looks at
    // itself, and at two others in turn.
    for (int looks = 0; looks < 3 && lot.first != nullptr; ++looks) {
      owner_count* const block = std::exchange(lot.first, lot.first->previous_);
      if (!block->has_no_owners()) continue;
      block->leave(lot);
      lock.unlock();
      block->free();
      lock.lock();
    }
  }

  void leave(parking& lot) {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    if (lot.first == this) lot.first = previous_ != this ? previous_ : nullptr;
    parked_in_.store(nullptr, std::memory_order_release);
  }

  WEFT_COLD void remove_parked() {
    parking* const lot = parked_in_.load(std::memory_order_acquire);
    if (lot == nullptr) return remove();
    std::unique_lock lock(lot->locks.inner);
    if (parked_in_.load(std::memory_order_relaxed) == nullptr) {
      lock.unlock();
      return remove();
    }
    const bool can_join = is_biased_to_caller();
    if (!can_join) shared_.fetch_sub(one, std::memory_order_acq_rel);
    if (!can_join && !has_no_owners()) return;
    leave(*lot);
    lock.unlock();
    return can_join ? join_shares(one) : free();
  }

  std::atomic<std::uint64_t> shared_;
  /// The share of `thread_`, which alone writes it.
  std::atomic<std::uint64_t> own_{0};
  std::atomic<thread_key> thread_;
  std::pmr::memory_resource* resource_;
  std::size_t bytes_;
  std::atomic<parking*> parked_in_{nullptr};
  owner_count* previous_ = nullptr;
  owner_count* next_ = nullptr;
};

static_assert(sizeof(owner_count) == cache_line);

}  // namespace weft::detail
