#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include <weft/base/table.hpp>
#include <weft/base/tuning.hpp>
#include <weft/runtime/memory_pool.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Bookkeeping and scratch: from a buffer while that lasts, and then from the default pool. Nothing
/// in it is ever destroyed.
class workspace {
  struct spill {
    spill* previous;
    std::size_t bytes;
  };

 public:
  /// `buffer` is aligned to a cache line.
  workspace(std::byte* buffer, index_t capacity) : buffer_(buffer), capacity_(capacity) {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() { free_after(nullptr); }

  /// Gives back, when it ends, all that was taken during its life.
  class scope {
   public:
    explicit scope(workspace& space) : space_(space), used_(space.used_), spill_(space.spill_) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() { give_back(); }

    void give_back() const {
      space_.free_after(spill_);
      space_.used_ = used_;
    }

   private:
    workspace& space_;
    index_t used_;
    spill* spill_;
  };

  /// Aligned to a cache line.
  std::byte* bytes(index_t count) {
    const index_t rounded = round_up(count, cache_line);
    if (rounded > capacity_ - used_) return from_pool(rounded);
    return buffer_ + std::exchange(used_, used_ + rounded);
  }

  template <class T, class... Args>
  T& make(Args&&... args) {
    static_assert(std::is_trivially_destructible_v<T>);
    return *::new (bytes(size_of<T>)) T(std::forward<Args>(args)...);
  }

  /// Default-initialised elements.
  template <class T>
  table<T> array(int count) {
    const table<T> items{room_for<T>(count).items, count};
    for (T& item : items) ::new (&item) T;
    return items;
  }

  /// An empty table, to which `append` can add `count` elements.
  template <class T>
  table<T> room_for(int count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return {reinterpret_cast<T*>(bytes(count * size_of<T>)), 0};
  }

  /// How large a buffer would hold all that is now taken.
  index_t taken() const {
    index_t total = used_;
    for (const spill* s = spill_; s != nullptr; s = s->previous) {
      total += static_cast<index_t>(s->bytes);
    }
    return total;
  }

 private:
  WEFT_NOINLINE std::byte* from_pool(index_t count) {
    const auto total = static_cast<std::size_t>(cache_line + count);
    spill_ = ::new (default_memory_pool().allocate(total, cache_line)) spill{spill_, total};
    return reinterpret_cast<std::byte*>(spill_) + cache_line;
  }

  void free_after(const spill* kept) {
    while (spill_ != kept) {
      spill* last = std::exchange(spill_, spill_->previous);
      default_memory_pool().deallocate(last, last->bytes, cache_line);
    }
  }

  std::byte* buffer_;
  index_t capacity_;
  index_t used_ = 0;
  spill* spill_ = nullptr;
};

/// The workspace of one evaluation.
class stack_workspace : public workspace {
 public:
  stack_workspace() : workspace(room_, built_tuning.stack_bytes) {}

 private:
  alignas(cache_line) std::byte room_[built_tuning.stack_bytes];
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
