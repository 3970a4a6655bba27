// The operands of functions that run at once, as plain rows of memory.
#pragma once

#include <string_view>
#include <tuple>
#include <utility>

#include <weft/eager/with_gradients.hpp>
#include <weft/eval/several.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/tensor/makers.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether none of the operands is on a device. If one is, compilation stops with a sentence.
template <class... X>
constexpr bool check_on_host() {
  constexpr bool are_here = !(on_device<X> || ...);
  static_assert(are_here, "weft: this function runs at once, and only on the CPU; use to_host");
  return are_here;
}

/// The elements of `x` as `T`s in row-major order, broadcast to `shape`. They are copied only if
/// they do not lie so.
template <class T, class X, std::size_t Rank>
tensor_view<const T, 1> stored_row(std::string_view operation, const X& x,
                                   const shape_t<Rank>& shape) {
  const index_t count = checked_count(operation, shape);
  if constexpr (tensor_like<X> && std::is_same_v<element_t<X>, T>) {
    check_broadcasts_to(operation, x.stored_shape().data(), rank_of<X>, shape.data(), Rank);
    if (x.size() == count && x.is_contiguous()) return {x.data(), {count}, {1}};
  }
  tensor<T, Rank> copy = unset<T>(operation, shape);
  if constexpr (check_on_host<X>() && check_no_gradient<decltype(as_type<T>(x))>())
    evaluator<this_isa>::assign(operation, copy, as_type<T>(x), {});
  return {copy.data(), {count}, {1}, owner_of(copy)};
}

template <class X>
auto stored_row(std::string_view operation, const X& x) {
  return stored_row<element_t<X>>(operation, x, x.shape());
}

template <class T>
std::pair<T, T> extremes_of(const tensor_view<const T, 1>& x) {
  const auto [low, high] = weft::eval(std::tuple{weft::min(x), weft::max(x)});
  return {*low.data(), *high.data()};
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
