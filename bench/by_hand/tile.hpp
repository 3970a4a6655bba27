// The tile of sums in registers that the hand-written products, convolutions and attention share.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "loops.hpp"

namespace bench::by_hand {

inline constexpr index tile_rows = 6;
inline constexpr index tile_vectors = lanes == 16 ? 4 : 2;
template <class T>
inline constexpr index tile_cols = tile_vectors* lanes_of<T>;

struct add_product {
  template <class V>
  WEFT_INLINE void operator()(V& sum, V a, V b) const {
    sum += a * b;
  }
};

template <class T, index Rows>
struct tile {
  vec_of<T> sums[Rows][tile_vectors];

  WEFT_INLINE tile() {
    for_each([](index, index, vec_of<T>& sum) { sum = vec_of<T>{}; });
  }

  /// Adds the products of `a(row, p)` with the row at `b + p * b_stride`.
  template <bool Prefetches = false, class A, class B, class Add = add_product>
  WEFT_INLINE void multiply(index depth, A a, const B* b, index b_stride = tile_cols<T>,
                            Add add = {}) {
    for (index p = 0; p < depth; ++p, b += b_stride) {
      vec_of<T> parts[tile_vectors];
      each<tile_vectors>([&](index v) { parts[v] = load(b + v * lanes_of<T>); });
      if constexpr (Prefetches) {
        each<(tile_cols<T> * sizeof(B) + 63) / 64>(
            [&](index i) { __builtin_prefetch(reinterpret_cast<const char*>(b) + 1024 + 64 * i); });
      }
      each<Rows>([&](index r) {
        const vec_of<T> value = splat(a(r, p));
        each<tile_vectors>([&](index v) { add(sums[r][v], value, parts[v]); });
      });
    }
  }

  /// Calls `f(row, col, sum)`.
  template <class F>
  WEFT_INLINE void for_each(F f) {
    each<Rows>(
        [&](index r) { each<tile_vectors>([&](index v) { f(r, v * lanes_of<T>, sums[r][v]); }); });
  }
};

/// Calls `f(row, height)` with heights known to the compiler, to cover `rows` rows.
template <class F>
WEFT_INLINE void in_tiles(index rows, F f) {
  index row = 0;
  for (; rows - row >= tile_rows && rows - row != 8; row += tile_rows)
    f(row, std::integral_constant<index, tile_rows>());
  for (; rows - row >= 4; row += 4) f(row, std::integral_constant<index, 4>());
  for (; row < rows; ++row) f(row, std::integral_constant<index, 1>());
}

/// Aligned zeros, which copies share.
template <class T>
class buffer {
 public:
  explicit buffer(index count)
      : lines_(std::make_shared<std::vector<line>>(count * sizeof(T) / 64 + 1)) {}
  T* data() const { return reinterpret_cast<T*>(lines_->data()); }

 private:
  struct alignas(64) line {
    char bytes[64];
  };
  std::shared_ptr<std::vector<line>> lines_;
};

}  // namespace bench::by_hand
