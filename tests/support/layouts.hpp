// Seeded operands in every kind of layout. The layout is chosen at run time, so that one expression
// type reaches every path of a kernel.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <random>
#include <string>

#include <weft/core.hpp>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/fenced_resource.hpp"

namespace testing {

using weft::index_t;

template <std::size_t Rank>
using shape = std::array<index_t, Rank>;

enum class layout { dense, misaligned, padded, transposed, strided, reversed };
inline constexpr layout layouts[] = {layout::dense,      layout::misaligned, layout::padded,
                                     layout::transposed, layout::strided,    layout::reversed};

/// On both sides of every vector width, and of its multiples that loops are unrolled by.
inline constexpr index_t edge_sizes[] = {1,  2,  3,  4,  5,  7,  8,  9,  15,
                                         16, 17, 31, 33, 63, 64, 65, 129};

/// Unset elements, which the view keeps alive. Unless they are `misaligned`, touching anything past
/// the highest of them faults.
template <class T, std::size_t Rank>
WEFT_NOINLINE weft::tensor_view<T, Rank> laid_out(const shape<Rank>& sizes, layout kind) {
  shape<Rank> strides{};
  index_t span = kind == layout::strided ? 2 : 1;
  for (std::size_t i = 0; i != Rank; ++i) {
    const std::size_t axis = kind == layout::transposed ? i : Rank - 1 - i;
    strides[axis] = kind == layout::reversed ? -span : span;
    span *= (sizes[axis] > 0 ? sizes[axis] : 1) + (kind == layout::padded ? 3 : 0);
  }
  index_t reach = 1;
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    reach += std::max<index_t>(sizes[axis] - 1, 0) * std::abs(strides[axis]);
  }
  const index_t room = (reach / 64 + 1) * 64;
  weft::tensor<T, 1> memory({"laid_out", fenced_memory()}, {room});
  const index_t first =
      kind == layout::misaligned ? 1 : room - (kind == layout::reversed ? 1 : reach);
  return {memory.data() + first, sizes, strides, owner_of(memory)};
}

/// Multiples of 2^-20 in [-2, 2), or integers from 0 to 9. The layout does not change the values.
template <class T = float, std::size_t Rank>
WEFT_NOINLINE weft::tensor_view<T, Rank> sample(unsigned seed, const shape<Rank>& sizes,
                                                layout kind = layout::dense) {
  std::minstd_rand random(seed * 7919 + 1);
  weft::tensor_view<T, Rank> x = laid_out<T>(sizes, kind);
  T* data = x.data();
  for (const index_t offset : reference::offsets_of(list_of(sizes), list_of(x.strides()))) {
    const auto bits = static_cast<int>(random() % (1U << 22));
    data[offset] = std::is_integral_v<T> ? static_cast<T>(bits % 10)
                                         : static_cast<T>(static_cast<float>(bits) / (1 << 20) - 2);
  }
  return x;
}

template <class T = float, std::integral... Sizes>
auto sample(unsigned seed, Sizes... sizes) {
  return sample<T>(seed, shape<sizeof...(Sizes)>{sizes...});
}

inline weft::thread_pool& pool_of(int threads) {
  static weft::thread_pool pools[] = {
      weft::thread_pool({.threads = 1}), weft::thread_pool({.threads = 2}),
      weft::thread_pool({.threads = 3}), weft::thread_pool({.threads = 8})};
  return pools[threads == 8 ? 3 : threads - 1];
}

template <class E>
WEFT_NOINLINE reference::array run(const E& e, layout out, int threads) {
  const auto dest = laid_out<typename E::value_type>(e.shape(), out);
  weft::eval_into(dest, e, {.threads = &pool_of(threads)});
  return values_of(dest);
}

/// The part of `agrees_into` that does not depend on the formula.
WEFT_NOINLINE inline verdict agrees_on_threads(
    weft::detail::function_ref<reference::array(int)> run_on, bool may_use_threads,
    const reference::array& expected, double tolerance) {
  const reference::array alone = run_on(1);
  verdict found = compare(alone, expected, tolerance);
  for (const int threads : {2, 3, 8}) {
    if (!found || !may_use_threads) break;
    found = compare(run_on(threads), alone, 0);
    if (!found) found.complaint += " on " + std::to_string(threads) + " threads";
  }
  return found;
}

/// As `agrees`, into a destination of a given layout. The bits must not depend on the thread count.
template <class Formula, class... X>
verdict agrees_into(layout out, double tolerance, Formula formula, const X&... operands) {
  const auto e = formula(operands...);
  return agrees_on_threads([&](int threads) { return run(e, out, threads); },
                           (e.size() + ... + operands.size()) > 4000,
                           formula(values_of(operands)...), tolerance);
}

/// Calls `check(sizes, a, b)` for small matrices with every pair of edge sizes, and for larger
/// ones on both sides of the sizes of tiles and tasks. `a` and `b` are layouts drawn from a seed.
inline void for_each_matrix(
    weft::detail::function_ref<verdict(const shape<2>&, layout, layout)> check) {
  std::minstd_rand random;
  const auto visit = [&](index_t rows, index_t cols, layout a) {
    const layout b = random() % 2 == 0 ? layout::dense : layouts[random() % 6];
    CAPTURE(rows, cols, a, b);
    REQUIRE(check({rows, cols}, a, b));
  };
  for (const index_t rows : edge_sizes) {
    for (const index_t cols : edge_sizes) visit(rows, cols, layouts[random() % 6]);
  }
  for (const shape<2> sizes : {shape<2>{1, 16385},
                               {2, 24577},
                               {12001, 3},
                               {16383, 1},
                               {1025, 17},
                               {9, 2049},
                               {5, 8193},
                               {193, 255}}) {
    visit(sizes[0], sizes[1], layout::dense);
    visit(sizes[0], sizes[1], layouts[2 + random() % 4]);
    visit(sizes[1], sizes[0], layout::transposed);
  }
}

}  // namespace testing
