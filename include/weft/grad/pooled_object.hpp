// Objects that live in the default pool, so that a training loop does not call the system's
// allocator.
#pragma once

#include <atomic>
#include <new>
#include <utility>
#include <weft/base/index.hpp>
#include <weft/runtime/memory_pool.hpp>

namespace weft::detail {

/// Shares an object that has `add_owner` and `remove_owner`.
template <class T>
class shared {
 public:
  shared() = default;
  /// Becomes the owner that a new object starts with.
  explicit shared(T* made) : object_(made) {}
  shared(const shared& other) noexcept : object_(other.object_) {
    if (object_ != nullptr) object_->add_owner();
  }
  shared(shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  shared& operator=(shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~shared() {
    if (object_ != nullptr) object_->remove_owner();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }

 private:
  T* object_ = nullptr;
};

/// An object in the default pool, which counts its owners.
class pooled_object {
 public:
  pooled_object() = default;
  pooled_object(const pooled_object&) = delete;
  pooled_object& operator=(const pooled_object&) = delete;

  /// It is followed by `extra` bytes. Its constructor must not throw once it has owners.
  template <class T, class... Arguments>
  static T* make(std::size_t extra, Arguments&&... arguments) {
    static_assert(alignof(T) <= cache_line);
    struct room {
      void* block;
      std::size_t bytes;
      ~room() {
        if (block != nullptr) default_memory_pool().buffers().deallocate(block, bytes, cache_line);
      }
    } taken{default_memory_pool().buffers().allocate(sizeof(T) + extra, cache_line),
            sizeof(T) + extra};
    T* const made = ::new (taken.block) T(std::forward<Arguments>(arguments)...);
    static_cast<pooled_object*>(made)->bytes_ = taken.bytes;
    taken.block = nullptr;
    return made;
  }

  void add_owner() noexcept { owners_.fetch_add(1, std::memory_order_relaxed); }

 protected:
  ~pooled_object() = default;

  bool was_last_owner() noexcept {
    return owners_.load(std::memory_order_acquire) == 1 ||
           owners_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

  /// `object` must start its block.
  template <class T>
  static void destroy(T* object) noexcept {
    const std::size_t bytes = static_cast<pooled_object*>(object)->bytes_;
    object->~T();
    default_memory_pool().buffers().deallocate(object, bytes, cache_line);
  }

 private:
  std::atomic<index_t> owners_{1};
  std::size_t bytes_ = 0;
};

}  // namespace weft::detail
