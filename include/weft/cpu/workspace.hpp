#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include <weft/base/table.hpp>
#include <weft/runtime/memory_pool.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The bookkeeping and scratch of one evaluation: on the stack while it fits, and then from the
/// default pool. Nothing in it is ever destroyed.
class workspace {
  struct spill {
    spill* previous;
    std::size_t bytes;
  };

 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): `workspace{}` must not clear the buffer
  workspace() {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() { free_after(nullptr); }

  /// Gives back, when it ends, all that was taken during its life.
  class scope {
   public:
    explicit scope(workspace& space) : space_(space), used_(space.used_), spill_(space.spill_) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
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
    if (rounded > capacity - used_) return from_pool(rounded);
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
    static_assert(std::is_trivially_destructible_v<T>);
    T* items = reinterpret_cast<T*>(bytes(count * size_of<T>));
    for (int i = 0; i < count; ++i) ::new (items + i) T;
    return {items, count};
  }

 private:
  static constexpr index_t capacity = index_t{32} * 1024;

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

  index_t used_ = 0;
  spill* spill_ = nullptr;
  alignas(cache_line) std::byte buffer_[capacity];
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
