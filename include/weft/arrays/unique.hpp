// The distinct elements of a tensor, ascending. The two zeros are one value, and each NaN is its
// own. These run at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/arrays/masks.hpp>
#include <weft/cpu/sort.hpp>
#include <weft/ops/complex/parts.hpp>

namespace weft {

template <class T>
struct unique_counts_result {
  tensor<T, 1> values;
  tensor<index_t, 1> counts;
};

template <class T, std::size_t Rank>
struct unique_inverse_result {
  tensor<T, 1> values;
  /// For each element, its index in `values`.
  tensor<index_t, Rank> inverse_indices;
};

template <class T, std::size_t Rank>
struct unique_all_result {
  tensor<T, 1> values;
  /// The row-major position at which each value first occurs.
  tensor<index_t, 1> indices;
  tensor<index_t, Rank> inverse_indices;
  tensor<index_t, 1> counts;
};

namespace detail {
inline namespace WEFT_ISA {

/// The runs of equal elements in a sorted vector.
template <class T>
class runs {
 public:
  explicit runs(tensor<T, 1> sorted)
      : sorted_(std::move(sorted)),
        starts_(starts_in(sorted_)),
        mask_(starts_.data(), starts_.size()) {}

  /// The first element of each run, of a vector that is in the same order.
  template <class U>
  tensor<U, 1> firsts_of(const tensor<U, 1>& x) const {
    return kept_by(mask_, x.data());
  }

  tensor<T, 1> values() const { return firsts_of(sorted_); }

  tensor<index_t, 1> lengths() const {
    tensor<index_t, 1> result = std::move(indices_of(mask_, sorted_.shape())[0]);
    index_t* const at = result.data();
    const index_t count = result.size();
    for (index_t i = 0; i + 1 < count; ++i) at[i] = at[i + 1] - at[i];
    if (count > 0) at[count - 1] = sorted_.size() - at[count - 1];
    return result;
  }

  /// The run of each element, where `order` is what sorted them.
  template <std::size_t Rank>
  tensor<index_t, Rank> numbers(const tensor<index_t, 1>& order, const shape_t<Rank>& shape) const {
    tensor<index_t, Rank> result = unset<index_t>("unique_inverse", shape);
    index_t* const out = result.data();
    const index_t* const to = order.data();
    const bool* const is_start = starts_.data();
    for (index_t i = 0, run = -1, count = order.size(); i < count; ++i) {
      run += is_start[i] ? 1 : 0;
      out[to[i]] = run;
    }
    return result;
  }

 private:
  static tensor<bool, 1> starts_in(const tensor<T, 1>& x) {
    tensor<bool, 1> starts = unset<bool>("unique_values", x.shape());
    if (x.size() > 0) starts(0) = true;
    const range later(1, none);
    weft::slice(starts, later) = weft::slice(x, later) != weft::slice(x, range(0, -1));
    return starts;
  }

  tensor<T, 1> sorted_;
  tensor<bool, 1> starts_;
  counted_mask<> mask_;
};

/// The runs, and the positions that their elements had. Complex numbers go by their real parts, and
/// then by their imaginary ones.
template <class T>
auto traced_runs(const tensor_view<const T, 1>& row) {
  tensor<index_t, 1> order;
  if constexpr (complex_element<T>) {
    const tensor<index_t, 1> first = weft::argsort(weft::imag(row));
    order = weft::take(first, weft::argsort(weft::real(weft::take(row, first))));
  } else {
    order = weft::argsort(row);
  }
  return std::pair{runs<T>(weft::take(row, order)), std::move(order)};
}

template <class X>
runs<element_t<X>> sorted_runs(std::string_view operation, const X& x) {
  if constexpr (complex_element<element_t<X>>) {
    return traced_runs(stored_row(operation, x)).first;
  } else {
    return runs<element_t<X>>(weft::sort(stored_row(operation, x)));
  }
}

/// Integers that span less than their count, such as labels, are numbered through a table.
template <class T, std::size_t Rank>
unique_inverse_result<T, Rank> inverse_of_unique(const tensor_view<const T, 1>& row,
                                                 const shape_t<Rank>& shape) {
  if constexpr (integer_element<T>) {
    const auto [low, high] = row.size() > 0 ? extremes_of(row) : std::pair<T, T>{};
    const auto span = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
    if (span < static_cast<std::uint64_t>(row.size())) {
      const auto above_low = [least = low](T x) {
        return static_cast<index_t>(static_cast<std::uint64_t>(x) -
                                    static_cast<std::uint64_t>(least));
      };
      tensor<T, 1> values = sorted_runs("unique_inverse", row).values();
      tensor<index_t, 1> table = unset<index_t, 1>("unique_inverse", {above_low(high) + 1});
      for (index_t i = 0; i < values.size(); ++i) table(above_low(values(i))) = i;
      tensor<index_t, Rank> inverse = unset<index_t>("unique_inverse", shape);
      std::transform(row.data(), row.data() + row.size(), inverse.data(),
                     [above_low, numbers = table.data()](T x) { return numbers[above_low(x)]; });
      return {std::move(values), std::move(inverse)};
    }
  }
  const auto [found, order] = traced_runs(row);
  return {found.values(), found.numbers(order, shape)};
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

template <expression X>
tensor<detail::element_t<X>, 1> unique_values(const X& x) {
  if constexpr (detail::check_on_host<X>() && detail::check_no_gradient<X>()) {
    return detail::sorted_runs("unique_values", x).values();
  } else {
    return {};
  }
}

template <expression X>
unique_counts_result<detail::element_t<X>> unique_counts(const X& x) {
  if constexpr (detail::check_on_host<X>() && detail::check_no_gradient<X>()) {
    const auto found = detail::sorted_runs("unique_counts", x);
    return {found.values(), found.lengths()};
  } else {
    return {};
  }
}

template <expression X>
unique_inverse_result<detail::element_t<X>, X::rank> unique_inverse(const X& x) {
  if constexpr (detail::check_on_host<X>() && detail::check_no_gradient<X>()) {
    return detail::inverse_of_unique(detail::stored_row("unique_inverse", x), x.shape());
  } else {
    return {};
  }
}

template <expression X>
unique_all_result<detail::element_t<X>, X::rank> unique_all(const X& x) {
  if constexpr (detail::check_on_host<X>() && detail::check_no_gradient<X>()) {
    const auto [found, order] = detail::traced_runs(detail::stored_row("unique_all", x));
    return {found.values(), found.firsts_of(order), found.numbers(order, x.shape()),
            found.lengths()};
  } else {
    return {};
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
