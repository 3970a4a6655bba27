// What the tests of the neural-network operators share.
#pragma once

#include "support/dice.hpp"
#include "support/reference_nn.hpp"
#include "support/testing.hpp"

namespace testing {

/// A sample that is indexed NCHW, and lies in memory as NHWC if `channels_last`.
template <class T = float>
weft::tensor_view<T, 4> image(unsigned seed, const shape<4>& sizes, bool channels_last,
                              layout kind = layout::dense) {
  if (!channels_last) return sample<T>(seed, sizes, kind);
  return weft::permute<0, 3, 1, 2>(
      sample<T>(seed, shape<4>{sizes[0], sizes[2], sizes[3], sizes[1]}, kind));
}

/// Evaluates `e` into a destination of that layout, on one thread and then on several.
template <class E>
verdict matches(const E& e, const reference::array& expected, double tolerance,
                bool channels_last = false, layout kind = layout::dense) {
  const auto on = [&](int threads) {
    const auto dest = image<typename E::value_type>(0, e.shape(), channels_last, kind);
    weft::eval_into(dest, e, {.threads = &pool_of(threads)});
    return values_of(dest);
  };
  const reference::array alone = on(1);
  const verdict found = compare(alone, expected, tolerance);
  return found ? compare(on(e.size() % 2 == 0 ? 3 : 8), alone, 0) : found;
}

}  // namespace testing

using testing::image;
using testing::matches;
