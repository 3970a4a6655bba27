#pragma once

#include <bit>
#include <cstring>
#include <new>
#include <stdexcept>

#include <weft/base/errors.hpp>
#include <weft/runtime/buffer_pool.hpp>
#include <weft/runtime/fork_handlers.hpp>

namespace weft {

WEFT_NOINLINE WEFT_ENGINE_INLINE void* buffer_pool::allocate(std::size_t bytes,
                                                             std::size_t alignment) {
  if (bytes > detail::largest_block) detail::raise(std::bad_alloc());
  return alignment > detail::block_alignment ? take_aligned(bytes, alignment) : take(bytes);
}

WEFT_NOINLINE WEFT_ENGINE_INLINE void buffer_pool::deallocate(void* data, std::size_t bytes,
                                                              std::size_t alignment) noexcept {
  auto* block = static_cast<std::byte*>(data);
  if (alignment > detail::block_alignment) {
    std::memcpy(&block, block - sizeof block, sizeof block);
    bytes += alignment;
  }
  give_back(block, detail::size_class::of(bytes));
}

WEFT_COLD WEFT_ENGINE_INLINE void buffer_pool::trim(std::size_t keep_bytes) noexcept {
  evict(keep_bytes);
  const std::lock_guard lock(locks_.inner);
  if (keep_bytes == 0) budget_ = {};
}

WEFT_ENGINE_INLINE std::byte* buffer_pool::pop(shelf& from) {
  std::byte* block = from.top;
  std::memcpy(&from.top, block + from.bytes - link_bytes, link_bytes);
  stats_.bytes_cached -= from.bytes;
  return block;
}

WEFT_ENGINE_INLINE buffer_pool::shelf& buffer_pool::stalest_shelf() {
  shelf* stalest = shelves_;
  for (shelf& other : shelves_) {
    if (other.top == nullptr) continue;
    if (stalest->top == nullptr || other.last_used < stalest->last_used) stalest = &other;
  }
  return *stalest;
}

WEFT_COLD WEFT_ENGINE_INLINE void buffer_pool::evict(std::size_t keep_bytes) noexcept {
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

WEFT_ENGINE_INLINE std::byte* buffer_pool::take(std::size_t bytes) {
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
WEFT_COLD WEFT_ENGINE_INLINE std::byte* buffer_pool::take_aligned(std::size_t bytes,
                                                                  std::size_t alignment) {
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

WEFT_ENGINE_INLINE void buffer_pool::give_back(std::byte* block, detail::size_class size) {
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

WEFT_COLD WEFT_ENGINE_INLINE std::byte* buffer_pool::take_from_upstream(std::size_t bytes) {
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

WEFT_COLD WEFT_ENGINE_INLINE void buffer_pool::release_upstream(std::byte* block,
                                                                std::size_t bytes) {
  detail::set_poisoned(block, bytes, false);
  locks_.inner.lock();
  budget_.note_release(detail::size_class::of(bytes));
  locks_.inner.unlock();
  const std::lock_guard lock(locks_.outer);
  upstream_->deallocate(block, bytes, detail::block_alignment);
}

}  // namespace weft
