// A cache of raw memory blocks, sorted by size.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <mutex>
#include <new>
#include <stdexcept>
#include <utility>

#include <weft/base/config.hpp>
#include <weft/base/errors.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/locks.hpp>
#include <weft/runtime/pool_budget.hpp>
#include <weft/runtime/size_class.hpp>
#include <weft/runtime/system_memory.hpp>

namespace weft {

/// Bytes count whole blocks, which are a little larger than what was asked for.
struct pool_stats {
  std::size_t bytes_in_use = 0;
  std::size_t bytes_cached = 0;
  std::size_t upstream_allocations = 0;  ///< since the pool was made
};

struct pool_options {
  /// Beyond this, the blocks of the sizes that have been idle longest go back upstream.
  std::size_t max_cached_bytes = std::size_t{2} << 30;
};

/// Hands out blocks, and keeps those that come back for the next request of about that size.
/// Sizes that do not come back are given up once it holds a little more than its peak of live
/// memory. It is thread-safe even if its upstream is not, and must outlive its blocks.
class buffer_pool {
 public:
  /// A block that returns itself to its pool.
  class lease {
   public:
    lease() = default;
    lease(lease&& other) noexcept { swap(other); }
    lease& operator=(lease&& other) noexcept {
      lease(std::move(other)).swap(*this);
      return *this;
    }
    ~lease() {
      if (data_ != nullptr) pool_->deallocate(data_, size_, alignment_);
    }

    std::byte* data() const { return data_; }
    std::size_t size() const { return size_; }
    explicit operator bool() const { return data_ != nullptr; }

   private:
    friend buffer_pool;

    lease(buffer_pool& pool, std::size_t size, std::size_t alignment)
        : pool_(&pool),
          data_(static_cast<std::byte*>(pool.allocate(size, alignment))),
          size_(size),
          alignment_(alignment) {}

    void swap(lease& other) noexcept {
      std::swap(pool_, other.pool_);
      std::swap(data_, other.data_);
      std::swap(size_, other.size_);
      std::swap(alignment_, other.alignment_);
    }

    buffer_pool* pool_ = nullptr;
    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t alignment_ = 0;
  };

  /// A null `upstream` means the system's allocator.
  explicit buffer_pool(std::pmr::memory_resource* upstream = nullptr, pool_options options = {})
      : upstream_(upstream != nullptr ? upstream : detail::system_memory()),
        max_cached_bytes_(options.max_cached_bytes) {}

  buffer_pool(const buffer_pool&) = delete;
  buffer_pool& operator=(const buffer_pool&) = delete;
  ~buffer_pool() { trim(); }

  [[nodiscard]] lease acquire(std::size_t bytes, std::size_t alignment = detail::block_alignment) {
    return {*this, bytes, alignment};
  }

  /// Every block is aligned to a cache line at least. Throws `std::bad_alloc`.
  [[nodiscard]] WEFT_NOINLINE void* allocate(std::size_t bytes,
                                             std::size_t alignment = detail::block_alignment) {
    if (bytes > detail::largest_block) detail::raise(std::bad_alloc());
    return alignment > detail::block_alignment ? take_aligned(bytes, alignment) : take(bytes);
  }

  /// `bytes` and `alignment` are those given to `allocate`.
  WEFT_NOINLINE void deallocate(void* data, std::size_t bytes,
                                std::size_t alignment = detail::block_alignment) noexcept {
    auto* block = static_cast<std::byte*>(data);
    if (alignment > detail::block_alignment) {
      std::memcpy(&block, block - sizeof block, sizeof block);
      bytes += alignment;
    }
    give_back(block, detail::size_class::of(bytes));
  }

  pool_stats stats() const {
    const std::lock_guard lock(locks_.inner);
    return stats_;
  }

  /// Returns cached blocks upstream until at most `keep_bytes` are left. With 0, the pool also
  /// forgets its peak and the sizes that came back.
  WEFT_COLD void trim(std::size_t keep_bytes = 0) noexcept {
    evict(keep_bytes);
    const std::lock_guard lock(locks_.inner);
    if (keep_bytes == 0) budget_ = {};
  }

  void set_max_cached_bytes(std::size_t bytes) {
    max_cached_bytes_ = bytes;
    evict(bytes);
  }

  std::size_t max_cached_bytes() const { return max_cached_bytes_; }
  std::pmr::memory_resource* upstream() const { return upstream_; }

 private:
  /// The cached blocks of one size, newest first. Each ends with the address of the next, which
  /// stays unpoisoned so that a leak checker can follow it.
  struct shelf {
    std::byte* top = nullptr;
    std::size_t bytes = 0;
    std::uint64_t last_used = 0;
  };

  static constexpr std::size_t link_bytes = sizeof(std::byte*);

  std::byte* pop(shelf& from) {
    std::byte* block = from.top;
    std::memcpy(&from.top, block + from.bytes - link_bytes, link_bytes);
    stats_.bytes_cached -= from.bytes;
    return block;
  }

  shelf& stalest_shelf() {
    shelf* stalest = shelves_;
    for (shelf& other : shelves_) {
      if (other.top == nullptr) continue;
      if (stalest->top == nullptr || other.last_used < stalest->last_used) stalest = &other;
    }
    return *stalest;
  }

  WEFT_COLD void evict(std::size_t keep_bytes) noexcept {
    for (;;) {
      std::unique_lock lock(locks_.inner);
      if (stats_.bytes_cached <= keep_bytes) return;
      shelf& from = stalest_shelf();
      const std::size_t bytes = from.bytes;
      std::byte* block = pop(from);
      lock.unlock();
      release_upstream(block, bytes);
    }
  }

  std::byte* take(std::size_t bytes) {
    const auto size = detail::size_class::of(bytes);
    std::byte* block = nullptr;
    locks_.inner.lock();
    if (shelves_[size.index].top != nullptr) {
      block = pop(shelves_[size.index]);
      stats_.bytes_in_use += size.bytes;
    }
    locks_.inner.unlock();
    if (block == nullptr) block = take_from_upstream(size.bytes);
    detail::set_poisoned(block, size.bytes, true);
    detail::set_poisoned(block, bytes, false);
    return block;
  }

  /// Cuts the result out of a larger block, whose address it stores just in front.
  WEFT_COLD std::byte* take_aligned(std::size_t bytes, std::size_t alignment) {
    if (!std::has_single_bit(alignment)) {
      detail::fail<std::invalid_argument>("buffer_pool",
                                          {"the alignment ", alignment, " is not a power of two"});
    }
    if (alignment > detail::largest_block - bytes) detail::raise(std::bad_alloc());
    std::byte* block = take(bytes + alignment);
    std::byte* data = block + (alignment - reinterpret_cast<std::uintptr_t>(block) % alignment);
    std::memcpy(data - sizeof block, &block, sizeof block);
    return data;
  }

  void give_back(std::byte* block, detail::size_class size) {
    detail::set_poisoned(block, size.bytes, false);
    detail::set_poisoned(block, size.bytes - link_bytes, true);
    const std::size_t cap = max_cached_bytes_.load(std::memory_order_relaxed);
    locks_.inner.lock();
    stats_.bytes_in_use -= size.bytes;
    if (size.bytes <= cap) {
      shelf& onto = shelves_[size.index];
      std::memcpy(block + size.bytes - link_bytes, &onto.top, link_bytes);
      onto = {block, size.bytes, ++clock_};
      stats_.bytes_cached += size.bytes;
    }
    const bool over_cap = stats_.bytes_cached > cap;
    locks_.inner.unlock();
    if (size.bytes > cap) release_upstream(block, size.bytes);
    if (over_cap) evict(cap);
  }

  WEFT_COLD std::byte* take_from_upstream(std::size_t bytes) {
    locks_.inner.lock();
    const std::size_t keep_bytes =
        budget_.note_miss(detail::size_class::of(bytes), stats_.bytes_in_use, max_cached_bytes_);
    locks_.inner.unlock();
    evict(keep_bytes);
    const auto ask = [&] {
      const std::lock_guard lock(locks_.outer);
      return static_cast<std::byte*>(upstream_->allocate(bytes, detail::block_alignment));
    };
    std::byte* block = nullptr;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
      block = ask();
    } catch (const std::bad_alloc&) {
      if (stats().bytes_cached == 0) throw;
      evict(0);
    }
#endif
    if (block == nullptr) block = ask();
    const std::lock_guard lock(locks_.inner);
    stats_.bytes_in_use += bytes;
    ++stats_.upstream_allocations;
    return block;
  }

  WEFT_COLD void release_upstream(std::byte* block, std::size_t bytes) {
    detail::set_poisoned(block, bytes, false);
    locks_.inner.lock();
    budget_.note_release(detail::size_class::of(bytes));
    locks_.inner.unlock();
    const std::lock_guard lock(locks_.outer);
    upstream_->deallocate(block, bytes, detail::block_alignment);
  }

  std::pmr::memory_resource* upstream_;
  std::atomic<std::size_t> max_cached_bytes_;
  /// `outer` guards the calls of `upstream_`, and `inner` the members below.
  mutable detail::fork_safe_locks locks_;
  pool_stats stats_;
  std::uint64_t clock_ = 0;
  shelf shelves_[detail::size_classes];
  detail::pool_budget budget_;
};

}  // namespace weft
