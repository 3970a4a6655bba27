#pragma once

#include <string>
#include <string_view>

#include <weft/tensor/shape.hpp>

namespace weft::detail {

WEFT_NOINLINE WEFT_ENGINE_INLINE index_t checked_count(std::string_view operation,
                                                       const index_t* shape, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] < 0) fail<shape_error>(operation, {"negative size in ", {shape, rank}});
  }
  if (is_too_large(shape, rank)) {
    fail<shape_error>(operation, {"too many elements in ", {shape, rank}});
  }
  return count_of(shape, rank);
}

WEFT_NOINLINE WEFT_ENGINE_INLINE void check_reach(std::string_view operation, const index_t* shape,
                                                  const index_t* strides, int rank) {
  double reach = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const double span =
        static_cast<double>(greater(shape[axis] - 1, 0)) * static_cast<double>(strides[axis]);
    reach += span < 0 ? -span : span;
  }
  if (reach > static_cast<double>(max_elements) && count_of(shape, rank) > 0) {
    fail<shape_error>(operation,
                      {"no memory can hold ", {shape, rank}, " with strides ", {strides, rank}});
  }
}

WEFT_COLD WEFT_ENGINE_INLINE void fail_static_sizes(std::string_view operation,
                                                    const index_t* shape,
                                                    const static_shape& known) {
  std::string wanted;
  for (int axis = 0; axis < known.rank; ++axis) {
    append(wanted, {axis == 0 ? "" : ", ", known[axis] == dyn ? phrase("dyn") : known[axis]});
  }
  fail<shape_error>(operation, {"cannot hold ", {shape, known.rank}, " in [", wanted, "]"});
}

WEFT_NOINLINE WEFT_ENGINE_INLINE void check_broadcasts_to(std::string_view operation,
                                                          const index_t* from, int from_rank,
                                                          const index_t* to, int to_rank) {
  if (from_rank > to_rank) {
    fail<shape_error>(
        operation,
        {"cannot broadcast ", {from, from_rank}, " to ", {to, to_rank}, ", which has fewer axes"});
  }
  for (int axis = 0; axis < from_rank; ++axis) {
    const index_t size = to[to_rank - from_rank + axis];
    if (from[axis] != size && from[axis] != 1) {
      fail<shape_error>(operation, {"cannot broadcast ",
                                    {from, from_rank},
                                    " to ",
                                    {to, to_rank},
                                    ": ",
                                    from[axis],
                                    " != ",
                                    size});
    }
  }
}

WEFT_COLD WEFT_ENGINE_INLINE void fail_broadcast(std::string_view operation,
                                                 table<const table<const index_t>> shapes,
                                                 index_t a, index_t b) {
  std::string listed;
  int last_rank = 0;
  bool ranks_differ = false;
  for (const table<const index_t>& shape : shapes) {
    append(listed, {listed.empty() ? "" : " with ", {shape.items, shape.size}});
    if (shape.size == 0) continue;
    ranks_differ |= last_rank != 0 && last_rank != shape.size;
    last_rank = shape.size;
  }
  fail<shape_error>(
      operation, {"cannot broadcast ", listed, ": ", a, " != ", b,
                  ranks_differ ? "; the last axes line up, so a reduction may need keepdims" : ""});
}

WEFT_NOINLINE WEFT_ENGINE_INLINE void broadcast_into(table<index_t> result,
                                                     std::string_view operation,
                                                     table<const table<const index_t>> shapes) {
  for (index_t& size : result) size = 1;
  for (const table<const index_t>& shape : shapes) {
    for (int axis = 0; axis < shape.size; ++axis) {
      index_t& size = result[result.size - shape.size + axis];
      if (size == 1) {
        size = shape[axis];
      } else if (shape[axis] != size && shape[axis] != 1) {
        fail_broadcast(operation, shapes, size, shape[axis]);
      }
    }
  }
  checked_count(operation, result.items, result.size);
}

}  // namespace weft::detail
