// A memory resource that counts what is asked of it, and can refuse.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>

namespace testing {

class counting_resource final : public std::pmr::memory_resource {
 public:
  int allocations = 0;
  int live = 0;
  int most_live = 0;
  /// Requests after this many throw `std::bad_alloc`.
  int allowed = 1000;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (allocations == allowed) throw std::bad_alloc();
    ++allocations;
    if (++live > most_live) most_live = live;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    --live;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace testing
