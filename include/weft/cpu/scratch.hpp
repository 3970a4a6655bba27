// Dividing a task's scratch into parts, and filling them.
#pragma once

#include <cstddef>
#include <utility>

#include <weft/base/index.hpp>
#include <weft/simd/vec.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class scratch_layout {
 public:
  /// The offset of room for `count` elements, which starts on a cache line.
  template <class T = std::byte>
  index_t reserve(index_t count) {
    return std::exchange(bytes_, bytes_ + round_up(count * size_of<T>, cache_line));
  }

  index_t bytes() const { return bytes_; }

 private:
  index_t bytes_ = 0;
};

template <class T>
T* part_of(std::byte* scratch, index_t offset) {
  return reinterpret_cast<T*>(scratch + offset);
}

template <class T>
void fill_elements(T* to, index_t count, T value) {
  constexpr int lanes = simd::width<T>;
  const simd::vec<T> values(value);
  index_t i = 0;
  for (; i + lanes <= count; i += lanes) simd::store(to + i, values);
  if (i < count) simd::store_partial(to + i, values, static_cast<int>(count - i));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
