// Comparing weft's results with the reference evaluator's, or with values written out.
#pragma once

#include <utility>

#include <weft/core.hpp>

#include "support/reference.hpp"

namespace testing {

using reference::verdict;

template <std::size_t Rank>
reference::integers list_of(const std::array<weft::index_t, Rank>& numbers) {
  return {numbers.begin(), numbers.end()};
}

template <class T>
WEFT_NOINLINE reference::array read(const T* data, const weft::index_t* sizes,
                                    const weft::index_t* strides, std::size_t rank) {
  reference::integers shape(sizes, sizes + rank);
  const reference::integers offsets = reference::offsets_of(shape, {strides, strides + rank});
  reference::numbers values(offsets.size());
  const std::int64_t* offset = offsets.data();
  for (double *out = values.data(), *end = out + values.size(); out != end; ++out) {
    *out = static_cast<double>(data[*offset++]);
  }
  return {std::move(shape), std::move(values)};
}

/// The values of a tensor or view, straight from its memory; or those of an evaluated expression.
template <weft::expression X>
WEFT_NOINLINE reference::array values_of(const X& x) {
  if constexpr (weft::tensor_like<X>) {
    return read(x.data(), x.shape().data(), x.strides().data(), X::rank);
  } else {
    return values_of(weft::eval(x));
  }
}

WEFT_NOINLINE inline verdict has_values(const reference::array& actual,
                                        std::initializer_list<weft::index_t> shape,
                                        std::initializer_list<double> values, double tolerance) {
  return reference::compare(actual, reference::array(shape, values), tolerance);
}

template <weft::expression X>
verdict same(const X& x, const reference::array& expected, double tolerance = 0) {
  return reference::compare(values_of(x), expected, tolerance);
}

template <weft::expression X>
WEFT_NOINLINE verdict same(const X& x, std::initializer_list<weft::index_t> shape,
                           std::initializer_list<double> values, double tolerance = 0) {
  return has_values(values_of(x), shape, values, tolerance);
}

/// Runs a generic lambda on the operands, and on the reference evaluator's copies of them.
template <class Formula, class... X>
verdict agrees(double tolerance, Formula formula, const X&... operands) {
  return same(formula(operands...), formula(values_of(operands)...), tolerance);
}

}  // namespace testing
