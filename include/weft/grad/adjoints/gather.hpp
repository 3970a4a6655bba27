// The gradient of picking by index: each element of the seed goes back to where it was taken from.
#pragma once

#include <weft/arrays/put_along.hpp>
#include <weft/eager/index_update.hpp>
#include <weft/expr/take.hpp>
#include <weft/grad/adjoints/operands.hpp>

namespace weft::detail::adjoints {
inline namespace WEFT_ISA {

/// `add_along`, but `gradient` may have been broadcast too. Several lines then add to one.
template <int Axis, class Gradient, class Indices, class Seed>
void add_along_lines(const Gradient& gradient, const Indices& indices, const Seed& seed) {
  const index_t size = gradient.extent(Axis);
  if (gradient.size() / size == seed.size() / seed.extent(Axis))
    return weft::add_along<Axis>(gradient, indices, seed);
  const auto given = weft::cast<index_t>(indices);
  const tensor<index_t, Seed::rank> offsets =
      weft::where(given < 0, given + size, given) * gradient.stride(Axis) +
      line_starts(gradient, Axis, 0);
  weft::index_add(with_shape<element_t<Gradient>, 1>(gradient, {gradient.size()}),
                  weft::flatten(offsets),
                  with_shape<const element_t<Seed>, 1>(seed, {seed.size()}));
}

}  // namespace WEFT_ISA

struct gather {
  static constexpr unsigned differentiates = 0b01;
  static constexpr unsigned reads = 0b10;
  static constexpr bool reads_result = false;

  template <int Axis, class Rule, class Call>
  static void add(const take_op<Axis, Rule>& /*op*/, const Call& call) {
    const auto seed = call.seed();
    const auto gradient = call.template gradient<0>();
    if (seed.size() == 0 || gradient.size() == 0) return;
    if constexpr (Rule::is_along) {
      add_along_lines<Axis>(gradient, call.template operand<1>(), seed);
    } else {
      weft::index_add<Axis>(gradient, call.template operand<1>(), seed);
    }
  }
};

}  // namespace weft::detail::adjoints
