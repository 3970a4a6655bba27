// Comparing a gradient with finite differences.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>
#include <tuple>
#include <weft/grad/backward.hpp>
#include <weft/tensor/random.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

inline std::string as_text(double number) {
  char digits[32];
  return {digits, static_cast<std::size_t>(std::snprintf(digits, sizeof digits, "%.9g", number))};
}

/// Compares `gradient` with the change in `loss()` as each element of `x` moves.
template <class X, class Gradient, class Loss>
void check_slopes(int position, X& x, const Gradient& gradient, bool is_double, const Loss& loss) {
  using T = element_t<X>;
  const double step = is_double ? 1e-6 : 4e-3;
  const double tolerance = is_double ? 1e-6 : 1e-2;
  double largest = 0;
  for (const double slope : gradient) largest = std::fmax(largest, std::fabs(slope));
  for (index_t i = 0; i < x.size(); ++i) {
    T& element = x.data()[i];
    const T middle = element;
    const double by = step * std::fmax(1, std::fabs(middle));
    const double high = element = static_cast<T>(middle + by);
    const double above = loss();
    const double low = element = static_cast<T>(middle - by);
    const double measured = (above - loss()) / (high - low);
    element = middle;
    const double noise = (is_double ? 1e-15 : 5e-7) * std::fabs(above) / by;
    const double given = gradient.data()[i];
    if (std::fabs(given - measured) <= tolerance * largest + noise && std::isfinite(given))
      continue;
    auto index = x.shape();
    for (index_t axis = rank_of<X> - 1, rest = i; axis >= 0; --axis)
      index.data()[axis] = std::exchange(rest, rest / x.extent(axis)) % x.extent(axis);
    fail<grad_error>("check_gradient",
                     {"at ", index, " of operand ", position, " the gradient is ", as_text(given),
                      ", but finite differences give ", as_text(measured)});
  }
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Compares the gradients of `f(xs...)`, of any shape, with central differences. It returns true,
/// or throws a `grad_error` that names the first element to differ. `f` runs twice for each
/// element.
template <class F, expression... X>
bool check_gradient(F&& f, const X&... xs) {
  static_assert(((std::is_same_v<detail::element_t<X>, double> ||
                  std::is_same_v<detail::element_t<X>, float>)&&...),
                "weft::check_gradient: the operands are double, or for a rough check float");
  bool is_double = (std::is_same_v<detail::element_t<X>, double> && ...);
  // Unequal weights, since the gradient of the plain sum of a softmax, say, is 0.
  const auto weighed = [&](auto&... arguments) {
    auto result = f(arguments...);
    is_double &= std::is_same_v<detail::element_t<decltype(result)>, double>;
    auto weights = weft::uniform<double>(1, result.shape());
    for (double& weight : weights) weight += 0.5;
    return weft::sum(std::move(result) * weights);
  };
  std::tuple moved{tensor<detail::element_t<X>, X::rank>(xs)...};
  const auto run = [&] {
    return std::apply([&](const auto&... x) { return weft::value_and_grad(weighed, x...); }, moved);
  };
  const auto found = run();
  [&]<int... I>(std::integer_sequence<int, I...> /*operands*/) {
    (detail::check_slopes(I, std::get<I>(moved), std::get<I + 1>(found), is_double,
                          [&] { return std::get<0>(run()); }),
     ...);
  }
  (std::make_integer_sequence<int, sizeof...(X)>());
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft
