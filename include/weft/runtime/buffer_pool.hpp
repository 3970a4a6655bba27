// A cache of raw memory blocks, sorted by size.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <utility>

#include <weft/base/config.hpp>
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
  [[nodiscard]] WEFT_ENGINE void* allocate(std::size_t bytes,
                                           std::size_t alignment = detail::block_alignment);

  /// `bytes` and `alignment` are those given to `allocate`.
  WEFT_ENGINE void deallocate(void* data, std::size_t bytes,
                              std::size_t alignment = detail::block_alignment) noexcept;

  pool_stats stats() const {
    const std::lock_guard lock(locks_.inner);
    return stats_;
  }

  /// Returns cached blocks upstream until at most `keep_bytes` are left. With 0, the pool also
  /// forgets its peak and the sizes that came back.
  WEFT_ENGINE void trim(std::size_t keep_bytes = 0) noexcept;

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

  WEFT_ENGINE std::byte* pop(shelf& from);
  WEFT_ENGINE shelf& stalest_shelf();
  WEFT_ENGINE void evict(std::size_t keep_bytes) noexcept;
  WEFT_ENGINE std::byte* take(std::size_t bytes);
  WEFT_ENGINE std::byte* take_aligned(std::size_t bytes, std::size_t alignment);
  WEFT_ENGINE void give_back(std::byte* block, detail::size_class size);
  WEFT_ENGINE std::byte* take_from_upstream(std::size_t bytes);
  WEFT_ENGINE void release_upstream(std::byte* block, std::size_t bytes);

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

#if !defined(WEFT_COMPILED)
#include <weft/runtime/buffer_pool.inl.hpp>
#endif
