// Lets views keep alive memory that weft did not allocate.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <utility>

#include <weft/tensor/storage.hpp>

namespace weft::detail {

/// A resource with room for the count of one `storage`, so that it learns when that runs out.
template <class Release>
class release_hook final : public std::pmr::memory_resource {
 public:
  explicit release_hook(Release release) : release_(std::move(release)) {}

 private:
  void* do_allocate(std::size_t /*bytes*/, std::size_t /*alignment*/) override { return room_; }

  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    release_();
    delete this;
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Release release_;
  alignas(cache_line) std::byte room_[cache_line + 1];
};

/// An owner that calls `release()` when its last copy goes, and not if making it throws.
template <class Release>
storage foreign_owner(Release release) {
  return {1, new release_hook<Release>(std::move(release))};
}

}  // namespace weft::detail
