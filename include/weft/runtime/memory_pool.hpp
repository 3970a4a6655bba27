// The pool as a standard memory resource, and the one that tensors use by default.
#pragma once

#include <cstddef>
#include <memory_resource>

#include <weft/runtime/buffer_pool.hpp>

namespace weft {

/// A thread-safe memory resource that keeps freed blocks for reuse. It must outlive its blocks.
class memory_pool final : public std::pmr::memory_resource {
 public:
  /// A null `upstream` means the system's allocator.
  explicit memory_pool(std::pmr::memory_resource* upstream = nullptr, pool_options options = {})
      : buffers_(upstream, options) {}

  pool_stats stats() const { return buffers_.stats(); }

  /// Returns cached blocks upstream until at most `keep_bytes` are left. With 0, the pool also
  /// forgets its peak and the sizes that came back.
  void trim(std::size_t keep_bytes = 0) noexcept { buffers_.trim(keep_bytes); }

  void set_max_cached_bytes(std::size_t bytes) { buffers_.set_max_cached_bytes(bytes); }
  std::size_t max_cached_bytes() const { return buffers_.max_cached_bytes(); }
  std::pmr::memory_resource* upstream() const { return buffers_.upstream(); }

  /// The same blocks, as leases or without a virtual call.
  buffer_pool& buffers() { return buffers_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return buffers_.allocate(bytes, alignment);
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    buffers_.deallocate(block, bytes, alignment);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  buffer_pool buffers_;
};

/// Serves tensors and scratch unless a call names another resource. It is never destroyed, so
/// tensors work in static destructors.
WEFT_ENGINE memory_pool& default_memory_pool();

}  // namespace weft

#if !defined(WEFT_COMPILED)
#include <weft/runtime/memory_pool.inl.hpp>
#endif
