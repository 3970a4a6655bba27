#pragma once

#include "support/dice.hpp"
#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

namespace testing {

/// Calls `check(sizes, a, b)` for blocks of three axes, some short and some long, with two layouts.
/// Their sizes suit the short cuts for small work, whole tiles, and with tiny tuning many tiles.
inline void for_each_block(
    weft::detail::function_ref<verdict(const shape<3>&, layout, layout)> check) {
  dice roll;
  for (int turn = 0; turn < 54; ++turn) {
    const tiny_tuning shrunk(turn % 3 == 1);
    shape<3> sizes{};
    index_t room = turn % 3 == 0 ? 200 : turn % 9 == 2 ? 12000 : 2000;
    for (int i = 0; i < 3; ++i) {
      const index_t wanted =
          i == 2 ? roll.between(1, room) : roll.one_of<index_t>({1, 2, 3, 4, roll.between(5, 70)});
      room /= sizes[static_cast<std::size_t>((turn / 3 + turn / 9 + i) % 3)] =
          std::min(wanted, room);
    }
    const layout a = roll.any_layout();
    const layout b = roll.any_layout();
    CAPTURE(turn, sizes, a, b);
    REQUIRE(check(sizes, a, b));
  }
}

/// Seeded indices along an axis of `size`, some of which count from the back.
inline weft::tensor<index_t, 1> random_indices(index_t count, index_t size) {
  dice roll;
  auto indices = weft::empty<index_t>(count);
  for (index_t& index : indices) index = roll.between(-size, size - 1);
  return indices;
}

}  // namespace testing

using testing::for_each_block;
using testing::random_indices;
