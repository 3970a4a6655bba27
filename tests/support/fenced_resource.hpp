// Memory that ends where a page that faults begins, on systems that have such pages. Sanitizers do
// not see masked loads, and this does. A block of whole `fence`s also starts at such a page.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace testing {

/// A multiple of every page size.
inline constexpr std::size_t fence = std::size_t{1} << 16;

#if __has_include(<sys/mman.h>)

/// A block's size must be a multiple of its alignment.
class fenced_resource final : public std::pmr::memory_resource {
  static std::size_t before_fence(std::size_t bytes) { return (bytes + fence - 1) / fence * fence; }

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    const std::size_t room = before_fence(bytes);
    void* mapped = mmap(nullptr, room + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    char* base = static_cast<char*>(mapped) + fence;
    if (mprotect(base, room, PROT_READ | PROT_WRITE) != 0) {
      throw std::bad_alloc();
    }
    return base + room - bytes;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    const std::size_t room = before_fence(bytes);
    munmap(static_cast<char*>(block) + bytes - room - fence, room + 2 * fence);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

inline std::pmr::memory_resource* fenced_memory() {
  static auto* const resource = new fenced_resource;
  return resource;
}

#else

inline std::pmr::memory_resource* fenced_memory() { return std::pmr::new_delete_resource(); }

#endif

}  // namespace testing
