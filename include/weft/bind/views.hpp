// Views become strides.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/plan/static_layout.hpp>

namespace weft::detail {

/// Where the elements of a shape lie, counted in elements. It borrows the shape.
struct layout {
  const index_t* shape = nullptr;
  int rank = 0;
  index_t offset = 0;
  per_axis strides{};

  index_t count() const { return count_of(shape, rank); }

  index_t offset_of(const per_axis& index, int axes) const {
    index_t at = offset;
    for (int axis = 0; axis < axes; ++axis) at += index[axis] * strides[axis];
    return at;
  }
};

/// The bytes from a tensor's lowest element up to just past its highest.
struct byte_span {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;

  bool meets(const byte_span& other) const { return low < other.high && other.low < high; }
};

inline namespace WEFT_ISA {

inline byte_span span_of(const void* first, const index_t* shape, const index_t* strides, int rank,
                         index_t bytes) {
  index_t below = 0;
  index_t above = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 0) return {};
    (strides[axis] < 0 ? below : above) += (shape[axis] - 1) * strides[axis];
  }
  const auto base = reinterpret_cast<std::uintptr_t>(first);
  return {base + static_cast<std::uintptr_t>(below * bytes),
          base + static_cast<std::uintptr_t>(above * bytes)};
}

inline bool same_sizes(const index_t* a, int a_rank, const index_t* b, int b_rank) {
  for (int axis = 0; axis < a_rank && a_rank == b_rank; ++axis) {
    if (a[axis] != b[axis]) return false;
  }
  return a_rank == b_rank;
}

/// Gives stride 0 to axes of size 1. Without elements there is nothing to step over at all.
inline void settle(layout& x) {
  const bool is_empty = x.count() == 0;
  if (is_empty) x.offset = 0;
  for (int axis = 0; axis < x.rank; ++axis) {
    if (is_empty || x.shape[axis] == 1) x.strides[axis] = 0;
  }
}

/// Null `strides` mean row-major ones.
inline void lay_out(layout& x, const index_t* shape, int rank, const index_t* strides = nullptr) {
  x.shape = shape;
  x.rank = rank;
  if (strides == nullptr) fill_row_major(x.strides.begin(), shape, rank);
  for (int axis = 0; axis < rank && strides != nullptr; ++axis) x.strides[axis] = strides[axis];
  settle(x);
}

inline void broadcast(layout& x, const index_t* shape, int rank) {
  add_leading_axes(x.strides, x.rank, rank);
  x.shape = shape;
  x.rank = rank;
}

/// Looks through a view, which is given as its node's facts and argument.
WEFT_SETUP inline void look_through(layout& x, const axis_map& targets, const runtime_node& view,
                                    int rank) {
  const per_axis before = std::exchange(x.strides, {});
  for (int axis = 0; axis < x.rank; ++axis) {
    x.offset += static_cast<const index_t*>(view.data)[axis] * before[axis];
    if (targets[axis] != no_axis) x.strides[targets[axis]] += view.strides[axis] * before[axis];
  }
  x.shape = view.shape;
  x.rank = rank;
  settle(x);
}

/// Reads the same elements under another shape with as many, if strides can express that.
WEFT_SETUP inline bool try_reshape(layout& x, const index_t* shape, int rank) {
  per_axis strides{};
  int target = rank - 1;
  for (int axis = x.count() == 0 ? -1 : x.rank - 1; axis >= 0;) {
    // The longest run of axes that is one evenly spaced line must be cut up exactly.
    index_t step = 0;
    index_t line = 1;
    for (; axis >= 0; line *= x.shape[axis--]) {
      if (line == 1) step = x.strides[axis];
      if (x.shape[axis] != 1 && x.strides[axis] != step * line) break;
    }
    index_t taken = 1;
    for (; target >= 0 && taken < line; taken *= shape[target--]) {
      strides[target] = shape[target] == 1 ? 0 : step * taken;
    }
    if (taken != line) return false;
  }
  x = {shape, rank, x.count() == 0 ? 0 : x.offset, strides};
  return true;
}

/// Gives `x` the shape of the operand of the view or reshape `n`.
inline void broadcast_into_view(layout& x, graph nodes, const runtime_node* runtime_nodes, int n) {
  const int inner = operand_of(nodes, n, 0);
  broadcast(x, runtime_nodes[inner].shape, nodes[inner].shape.rank);
}

/// Looks through the view or reshape `n`, unless strides cannot express that.
inline bool try_view(layout& x, graph nodes, const runtime_node* runtime_nodes, int n) {
  broadcast_into_view(x, nodes, runtime_nodes, n);
  if (nodes[n].is(node_kind::reshape))
    return try_reshape(x, runtime_nodes[n].shape, nodes[n].shape.rank);
  look_through(x, nodes[n].facts.targets, runtime_nodes[n], nodes[n].shape.rank);
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
