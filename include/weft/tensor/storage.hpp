// Shared ownership of a tensor's memory.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>
#include <utility>

#include <weft/runtime/memory_pool.hpp>
#include <weft/tensor/owner_count.hpp>

namespace weft::detail {

class tensor_storage;

/// Keeps a block of memory alive. The count sits in the block's first cache line, so a tensor is
/// one allocation.
class storage {
 public:
  storage() = default;

  /// Allocates `bytes`, aligned to a cache line, from `resource` or else the default pool.
  storage(index_t bytes, std::pmr::memory_resource* resource) : storage(bytes, resource, false) {}

  WEFT_INLINE storage(const storage& other) noexcept : data_(other.data_) {
    if (data_ != nullptr) data_[-1].add();
  }
  storage(storage&& other) noexcept : data_(other.data_) { other.data_ = nullptr; }
  /// The first owner is not counted, so it cannot become one that is.
  storage(tensor_storage&&) = delete;

  storage& operator=(storage other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }

  WEFT_INLINE ~storage() {
    if (data_ != nullptr) data_[-1].remove();
  }

  void* data() const { return data_; }

 protected:
  WEFT_NOINLINE storage(index_t bytes, std::pmr::memory_resource* resource, bool is_biased) {
    if (bytes == 0) return;
    if (resource == nullptr) resource = &default_memory_pool();
    const auto total = static_cast<std::size_t>(cache_line + bytes);
    data_ = ::new (resource->allocate(total, cache_line)) owner_count(resource, total, is_biased);
    ++data_;
  }

  /// Just past the count.
  owner_count* data_ = nullptr;
};

/// What a tensor holds: the first owner of its block. A biased block may be freed late, so only
/// those of the default pool are, which outlives them all.
class tensor_storage : public storage {
 public:
  tensor_storage() = default;
  tensor_storage(index_t bytes, std::pmr::memory_resource* resource)
      : storage(bytes, resource, resource == nullptr) {}
  tensor_storage(tensor_storage&& other) noexcept : storage(static_cast<storage&&>(other)) {}

  tensor_storage& operator=(tensor_storage other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }

  WEFT_INLINE ~tensor_storage() {
    if (data_ != nullptr) std::exchange(data_, nullptr)[-1].remove_first();
  }

  /// Whether a view or a formula also holds the block.
  bool is_shared() const { return data_ != nullptr && !data_[-1].is_sole(); }
};

}  // namespace weft::detail
