// The gradient of `interp`. At a point itself it is that of the piece on the right, and at the last
// point that of the last piece.
#pragma once

#include <weft/arrays/searching.hpp>
#include <weft/cpu/search.hpp>
#include <weft/cpu/take.hpp>
#include <weft/eager/index_update.hpp>
#include <weft/grad/adjoints/operands.hpp>

namespace weft::detail::adjoints {

struct interpolation {
  static constexpr unsigned differentiates = 0b111;
  static constexpr unsigned reads = 0b111;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& /*op*/, const Call& call) {
    using T = seed_t<Call>;
    using row = tensor<T, 1>;
    const auto seed = row_of<T>(call.seed());
    const auto x = row_of<T>(call.template operand<0>());
    const auto xp = row_of<T>(call.template operand<1>());
    const auto fp = row_of<T>(call.template operand<2>());

    // The ends of each element's piece. Beyond the points it is the nearest piece, taken as flat.
    const tensor<index_t, 1> high =
        weft::minimum(weft::maximum(weft::searchsorted(xp, x, {.right = true}), 1), xp.size() - 1);
    const tensor<index_t, 1> low = weft::maximum(high - 1, 0);
    const row x0 = weft::take(xp, low);
    const row x1 = weft::take(xp, high);
    const tensor<bool, 1> is_flat = (x < x0) | (x > x1) | (x0 == x1);
    const auto width = weft::where(is_flat, 1, x1 - x0);

    // Shares `amounts` between the ends, as the interpolation weighs them.
    [[maybe_unused]] const auto spread = [&](const auto& gradient, const row& amounts) {
      const row share = weft::where(is_flat, weft::cast<T>(x >= x1), (x - x0) / width);
      weft::index_add(gradient, low, row(amounts * (1 - share)));
      weft::index_add(gradient, high, row(amounts * share));
    };
    if constexpr (Call::template wants<2>) spread(call.template gradient<2>(), seed);
    if constexpr (Call::template wants<0> || Call::template wants<1>) {
      const row rise = weft::take(fp, high) - weft::take(fp, low);
      const row by_x = weft::where(is_flat, 0, seed * rise / width);
      if constexpr (Call::template wants<0>)
        add_to(with_shape<T>(call.template gradient<0>(), x.shape()), by_x);
      if constexpr (Call::template wants<1>) spread(call.template gradient<1>(), -by_x);
    }
  }
};

}  // namespace weft::detail::adjoints
