// Rotary position embedding, as a formula.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include <weft/cpu/take.hpp>
#include <weft/expr/axes.hpp>
#include <weft/expr/names.hpp>
#include <weft/nn/checks.hpp>

namespace weft {

struct rope_options {
  /// Pair `i` of `dim / 2` turns by `position * base^(-2i / dim)`, unless frequencies are given.
  double base = 10000;
  /// Pair `i` is elements `2i` and `2i + 1`. Otherwise it is `i` and `i + dim / 2`.
  bool interleaved = false;
};

namespace detail {

struct rope_rule : take_rule {
  static constexpr std::string_view name = "rope";
  static constexpr bool allows_negative = false;
  static constexpr bool is_from_user = false;
};

/// For each element of a row: its pair, the other element of that, and -1 if it is the first or 1.
struct rope_pairs {
  tensor<std::int32_t, 1> pair;
  tensor<std::int32_t, 1> partner;
  tensor<double, 1> sign;

  rope_pairs(index_t dim, bool interleaved)
      : pair({"rope"}, {dim}), partner({"rope"}, {dim}), sign({"rope"}, {dim}) {
    for (index_t i = 0; i < dim / 2; ++i) {
      const index_t first = interleaved ? 2 * i : i;
      const index_t second = first + (interleaved ? 1 : dim / 2);
      pair(first) = pair(second) = static_cast<std::int32_t>(i);
      partner(first) = static_cast<std::int32_t>(second);
      partner(second) = static_cast<std::int32_t>(first);
      sign(first) = -1;
      sign(second) = 1;
    }
  }
};

template <class X, class Positions>
inline constexpr bool suits_rope =
    rank_of<X> >= 2 && rank_of<Positions> == 1 && integer_element<element_t<Positions>>;

template <class X, class Positions>
void check_rope(const X& x, const Positions& positions) {
  if (x.extent(-1) % 2 != 0) {
    fail<shape_error>("rope",
                      {"cannot pair the last axis of ", x.shape(), ": ", x.extent(-1), " is odd"});
  }
  if (positions.extent(0) != x.extent(-2)) {
    fail<shape_error>("rope", {"cannot apply positions ", positions.shape(), " to ", x.shape(),
                               ": ", positions.extent(0), " != ", x.extent(-2)});
  }
}

/// `rates` are the frequencies with the signs of `rope_pairs`, which the sine keeps and the cosine
/// drops. Angles are in `double`, where a distant position still has a precise one.
template <class X, class Positions, class Rates>
auto rotated(X&& values, Positions&& positions, Rates&& rates, const rope_pairs& pairs) {
  using T = element_t<X>;
  auto angles = weft::unsqueeze<1>(weft::cast<double>(std::forward<Positions>(positions))) *
                std::forward<Rates>(rates);
  return share(std::move(angles), [&](const auto& angle) {
    return share<1>(std::forward<X>(values), [&](const auto& x) {
      return as_type<T>(weft::fma(x, weft::cast<compute_t<T>>(cos(angle)),
                                  taken<rank_of<X> - 1, rope_rule>(x, as_table(pairs.partner)) *
                                      weft::cast<compute_t<T>>(sin(angle))));
    });
  });
}

}  // namespace detail

/// Turns pairs of elements of `x`, which is `[..., length, dim]`. `positions` is `[length]`.
template <expression X, expression Positions>
auto rope(X&& x, Positions&& positions, const rope_options& options = {}) {
  constexpr bool fits = detail::suits_rope<X, Positions>;
  static_assert(fits, "weft::rope: x is [..., length, dim], and positions are [length] integers");
  if constexpr (fits) {
    detail::check_rope(x, positions);
    if (!(options.base > 0)) detail::fail<shape_error>("rope", {"the base must be above 0"});
    const index_t dim = x.extent(-1);
    detail::rope_pairs pairs(dim, options.interleaved);
    const double ratio = std::pow(options.base, -2 / static_cast<double>(detail::greater(dim, 1)));
    double frequency = 1;
    for (index_t i = 0; i < dim; ++i) {
      if (pairs.partner(i) < i) continue;
      pairs.sign(i) *= frequency;
      pairs.sign(pairs.partner(i)) *= frequency;
      frequency *= ratio;
    }
    return detail::rotated(detail::as_floating(std::forward<X>(x)),
                           std::forward<Positions>(positions), detail::as_table(pairs.sign), pairs);
  } else {
    return detail::after_error();
  }
}

/// With the caller's own `[dim / 2]` frequencies, in radians for each position.
template <expression X, expression Positions, expression Frequencies>
auto rope(X&& x, Positions&& positions, Frequencies&& frequencies,
          const rope_options& options = {}) {
  constexpr bool fits = detail::suits_rope<X, Positions> && detail::rank_of<Frequencies> == 1;
  static_assert(fits, "weft::rope: expected [..., length, dim], [length] integers and [dim / 2]");
  if constexpr (fits) {
    detail::check_rope(x, positions);
    const index_t dim = x.extent(-1);
    if (frequencies.extent(0) != dim / 2) {
      detail::fail<shape_error>("rope", {"cannot apply frequencies ", frequencies.shape(), " to ",
                                         x.shape(), ": ", frequencies.extent(0), " != ", dim / 2});
    }
    const detail::rope_pairs pairs(dim, options.interleaved);
    return detail::rotated(
        detail::as_floating(std::forward<X>(x)), std::forward<Positions>(positions),
        detail::taken<0, detail::rope_rule>(std::forward<Frequencies>(frequencies),
                                            detail::as_table(pairs.pair)) *
            detail::as_table(pairs.sign),
        pairs);
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
