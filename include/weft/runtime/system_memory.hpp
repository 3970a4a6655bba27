// Where pools get their memory by default, and how they tell AddressSanitizer about it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#if defined(__SANITIZE_ADDRESS__)
#define WEFT_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WEFT_ADDRESS_SANITIZER 1
#endif
#endif

#if defined(WEFT_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#endif

namespace weft::detail {

/// Under AddressSanitizer, makes any access to these bytes an error, or allows it again.
inline void set_poisoned([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t bytes,
                         [[maybe_unused]] bool poisoned) {
#if defined(WEFT_ADDRESS_SANITIZER)
  (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, bytes);
#endif
}

/// Huge pages make the first touch of a big block several times cheaper, and spare strided kernels
/// most of their TLB misses.
inline void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes < 2 * huge_page) return;
  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(block)) % huge_page;
  (void)madvise(static_cast<char*>(block) + head, (bytes - head) / huge_page * huge_page,
                MADV_HUGEPAGE);
#endif
}

class system_resource final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* block = ::operator new(bytes, std::align_val_t(alignment));
    prefer_huge_pages(block, bytes);
    return block;
  }

  void do_deallocate(void* block, std::size_t, std::size_t alignment) override {
    ::operator delete(block, std::align_val_t(alignment));
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// Ready before any code runs, and never destroyed, so static objects may use it.
union lasting_system_resource {
  constexpr lasting_system_resource() : resource() {}
  ~lasting_system_resource() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  system_resource resource;
};

inline constinit lasting_system_resource the_system_resource;

inline std::pmr::memory_resource* system_memory() { return &the_system_resource.resource; }

}  // namespace weft::detail
