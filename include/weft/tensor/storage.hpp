// Shared ownership of a tensor's memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <new>
#include <utility>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/memory_pool.hpp>

namespace weft::detail {

/// Keeps a block of memory alive. The count sits in the block's first cache line, so a tensor is
/// one allocation.
class storage {
 public:
  storage() = default;

  /// Allocates `bytes`, aligned to a cache line, from `resource` or else the default pool.
  WEFT_NOINLINE storage(index_t bytes, std::pmr::memory_resource* resource) {
    if (bytes == 0) return;
    if (resource == nullptr) resource = &default_memory_pool();
    const auto total = static_cast<std::size_t>(cache_line + bytes);
    data_ = ::new (resource->allocate(total, cache_line)) header{{1}, resource, total} + 1;
  }

  WEFT_INLINE storage(const storage& other) noexcept : data_(other.data_) {
    if (data_ != nullptr) data_[-1].owners.fetch_add(1, std::memory_order_relaxed);
  }
  storage(storage&& other) noexcept : data_(other.data_) { other.data_ = nullptr; }

  storage& operator=(storage other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }

  WEFT_INLINE ~storage() {
    if (data_ != nullptr) release(data_ - 1);
  }

  void* data() const { return data_; }

 private:
  struct alignas(cache_line) header {
    std::atomic<std::size_t> owners;
    std::pmr::memory_resource* resource;
    std::size_t bytes;
  };

  WEFT_NOINLINE static void release(header* block) noexcept {
    if (block->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      block->resource->deallocate(block, block->bytes, cache_line);
    }
  }

  /// Just past the header.
  header* data_ = nullptr;
};

}  // namespace weft::detail
