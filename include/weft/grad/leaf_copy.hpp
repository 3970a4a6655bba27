// Copies an operand whose element type and rank are known only at run time.
#pragma once

#include <cstring>
#include <weft/bind/overlap.hpp>
#include <weft/tensor/storage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Appends the distinct elements from `axis` on, in row-major order, and returns the end.
inline std::byte* copy_distinct(std::byte* to, const std::byte* from, const layout& x, int axis,
                                index_t bytes) {
  if (is_row_major(x.shape + axis, x.strides.begin() + axis, x.rank - axis)) {
    const index_t run = count_of(x.shape + axis, x.rank - axis) * bytes;
    std::memcpy(to, from, static_cast<std::size_t>(run));
    return to + run;
  }
  for (index_t i = 0; i < (x.strides[axis] == 0 ? 1 : x.shape[axis]); ++i)
    to = copy_distinct(to, from + i * x.strides[axis] * bytes, x, axis + 1, bytes);
  return to;
}

/// Points `leaf` at a copy of its elements, which have `bytes` each. `strides` are the leaf's own.
/// Elements that fill their span keep their layout.
inline storage copy_of_leaf(runtime_node& leaf, index_t* strides, int rank, index_t bytes) {
  layout x;
  lay_out(x, leaf.shape, rank, strides);
  if (x.count() == 0) return {};
  const auto* const first = static_cast<const std::byte*>(leaf.data);
  const byte_span span = span_of(first, x.shape, x.strides.begin(), rank, bytes);
  const auto spanned = static_cast<index_t>(span.high - span.low);
  index_t count = distinct_count(x);
  const bool keeps_layout = spanned <= count * bytes;
  storage copy(keeps_layout ? spanned : count * bytes, nullptr);
  auto* const to = static_cast<std::byte*>(copy.data());
  if (keeps_layout) {
    const auto below = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(first) - span.low);
    std::memcpy(to, first - below, static_cast<std::size_t>(spanned));
    leaf.data = to + below;
    return copy;
  }
  copy_distinct(to, first, x, 0, bytes);
  for (int axis = 0; axis < rank; ++axis)
    strides[axis] = x.strides[axis] == 0 ? 0 : count /= x.shape[axis];
  leaf.data = to;
  return copy;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
