// Writing to the elements that `take_along` would read. These run at once, in place.
#pragma once

#include <string_view>

#include <weft/arrays/stored.hpp>
#include <weft/eager/index_update.hpp>
#include <weft/expr/take.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

/// Where each line of `dest` along `axis` starts, counted from `origin`.
template <class Dest>
tensor<index_t, Dest::rank> line_starts(const Dest& dest, int axis, index_t origin) {
  auto shape = dest.shape();
  shape.data()[axis] = 1;
  auto starts = unset<index_t>("put_along", shape);
  index_t* const at = starts.data();
  at[0] = origin;
  for (index_t a = rank_of<Dest> - 1, done = 1; a >= 0; done *= shape.data()[a--]) {
    const index_t stride = dest.stride(a);
    for (index_t i = 1; i < shape.data()[a]; ++i) {
      for (index_t k = 0; k < done; ++k) at[i * done + k] = at[k] + i * stride;
    }
  }
  return starts;
}

/// Turns the indices into offsets, and updates the memory of `dest` as one vector.
template <int Given, bool Adds, class Dest, class Indices, class Source>
void update_along(std::string_view operation, Dest& dest, const Indices& indices,
                  const Source& source) {
  constexpr int rank = rank_of<Dest>;
  constexpr int axis = resolve_axis(Given, rank);
  const index_t size = dest.extent(axis);
  auto shape = dest.shape();
  shape[axis] = indices.extent(axis);
  check_broadcasts_to(operation, indices.shape().data(), rank, shape.data(), rank);
  const auto row = stored_row(operation, indices);
  check_index_list(operation, row.data(), row.size(), axis, size, true);
  const auto values = values_in<written_t<Adds, Dest, Source>>(operation, dest, shape, source);
  if (values.size() == 0) return;

  layout written;
  lay_out(written, dest.stored_shape().data(), rank, dest.strides().data());
  check_distinct(operation, written);
  index_t below = 0;
  index_t span = 1;
  for (int a = 0; a < rank; ++a) {
    const index_t reach = (dest.extent(a) - 1) * dest.stride(a);
    below += greater(-reach, 0);
    span += magnitude(reach);
  }
  const auto given = weft::cast<index_t>(weft::view(row.data(), indices.shape()));
  const tensor<index_t, Dest::rank> offsets =
      weft::where(given < 0, given + size, given) * dest.stride(axis) +
      line_starts(dest, axis, below);
  const tensor_view<element_t<Dest>, 1> memory(dest.data() - below, {span}, {1});
  scatter_into<0, Adds>(operation, memory, weft::flatten(offsets),
                        regrouped_view(values, shape_t<1>{offsets.size()}),
                        may_overlap_itself(written) ? offsets.size() : shape[axis]);
}

template <int Axis, class Dest, class Indices, class Source>
constexpr bool check_update_along() {
  constexpr bool has_axis = is_axis(Axis, rank_of<Dest>);
  constexpr bool fit = rank_of<Indices> == rank_of<Dest> && integer_element<element_t<Indices>>;
  static_assert(has_axis, "weft::put_along, add_along: the axis is out of range");
  static_assert(fit, "weft::put_along, add_along: the indices are integers of the same rank");
  static_assert(is_writable_target<Dest> || carries_gradient<Dest>,
                "weft::put_along, add_along: the destination is read-only");
  return has_axis && fit && is_writable_target<Dest> && check_on_host<Dest, Indices, Source>() &&
         check_no_gradient<Dest, Source>();
}

template <class Dest>
concept along_target = assign_target<Dest> || update_target<Dest>;

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// NumPy's `put_along_axis`. The other axes of `indices` are broadcast to those of `dest`, and the
/// source to the result of that. Where an index repeats in a line, the last one wins.
template <int Axis, detail::along_target Dest, expression Indices, detail::assign_source Source>
void put_along(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (!detail::check_update_along<Axis, Dest, Indices, Source>()) {
    return;
  } else if constexpr (tensor_like<Dest>) {
    detail::update_along<Axis, false>("put_along", dest, indices, source);
  } else {
    put_along<Axis>(detail::memory_of(dest), indices, source);
  }
}

/// As `put_along`, but adds as `index_add` does.
template <int Axis, detail::along_target Dest, expression Indices, detail::assign_source Source>
void add_along(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (!detail::check_update_along<Axis, Dest, Indices, Source>() ||
                !detail::check_addend<Dest, Source>()) {
    return;
  } else if constexpr (tensor_like<Dest>) {
    detail::update_along<Axis, true>("add_along", dest, indices, source);
  } else {
    add_along<Axis>(detail::memory_of(dest), indices, source);
  }
}

}  // namespace WEFT_ISA

WEFT_OTHERWISE(put_along, "give the axis and a writable tensor as in put_along<1>(x, indices, y)");
WEFT_OTHERWISE(add_along, "give the axis and a writable tensor as in add_along<1>(x, indices, y)");

}  // namespace weft
