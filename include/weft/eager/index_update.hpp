// Writing to the slices of a tensor that a list of indices names. These run at once, in place.
#pragma once

#include <string_view>
#include <type_traits>

#include <weft/bind/overlap.hpp>
#include <weft/cpu/scatter.hpp>
#include <weft/eager/with_gradients.hpp>
#include <weft/eval/compound.hpp>
#include <weft/expr/reshape.hpp>
#include <weft/expr/take.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

template <int Axis, class Dest, class Indices, class Source>
constexpr bool check_index_update() {
  constexpr bool has_axis = is_axis(Axis, rank_of<Dest>);
  constexpr bool are_integers = integer_element<element_t<Indices>>;
  constexpr bool fits = rank_of<Dest> + rank_of<Indices> - 1 <= max_rank;
  static_assert(has_axis, "weft::index_copy, index_add: the axis is out of range");
  static_assert(are_integers, "weft::index_copy, index_add: the indices must be integers");
  static_assert(fits, "weft::index_copy, index_add: the source's rank is at most 8");
  return has_axis && are_integers && fits && check_no_gradient<Dest, Source>();
}

/// A variable is let in only to be refused with a sentence.
template <class Dest>
concept update_target = tensor_like<Dest> || carries_gradient<Dest>;

template <class Dest, class Source>
constexpr bool check_addend() {
  constexpr bool fits =
      complex_element<element_t<Dest>> || !is_complex(operand_type_of<marker_t<Source>>.type);
  static_assert(fits, "weft::index_add, add_along: a real destination cannot take complex numbers");
  return fits;
}

/// The type in which `index_add` takes the source and keeps its sums, on the CPU and on devices. A
/// sum starts from the destination's value, goes in the order of the indices, and is rounded once.
/// With more than `most_additions` indices, `float` sums are kept more exactly still.
template <class Dest, class Source>
using addend_t =
    std::conditional_t<inexact_element<element_t<Dest>>,
                       compute_t<result_t<ops::add, element_t<Dest>, marker_t<Source>>>,
                       element_t<Dest>>;

template <bool Adds, class Dest, class Source>
using written_t = std::conditional_t<Adds, addend_t<Dest, Source>, element_t<Dest>>;

template <class A, class B>
bool may_overlap(const A& a, const B& b) {
  const auto span = [](const auto& x) {
    return span_of(x.data(), x.shape().data(), x.strides().data(), x.rank,
                   size_of<element_t<decltype(x)>>);
  };
  return span(a).meets(span(b));
}

/// The checked indices, where no write to `dest` can change them.
template <class Dest, class Indices>
tensor_view<const index_t, 1> targets_in(std::string_view operation, const Dest& dest, int axis,
                                         const Indices& indices) {
  const auto check = [&](const auto& list) {
    check_index_list(operation, list.data(), list.size(), axis, dest.extent(axis), true);
  };
  if constexpr (tensor_like<Indices> && std::is_same_v<element_t<Indices>, index_t>) {
    if (indices.is_contiguous() && !may_overlap(indices, dest)) {
      check(indices);
      return {indices.data(), {indices.size()}, {1}};
    }
  }
  tensor<element_t<Indices>, Indices::rank> list = indices;
  check(list);
  if constexpr (std::is_same_v<element_t<Indices>, index_t>) {
    return weft::flatten(list);
  } else {
    return tensor<index_t, 1>(weft::cast<index_t>(weft::flatten(list)));
  }
}

/// The source as `Value`s of this shape, where no write to `dest` can change them.
template <class Value, class Dest, std::size_t Rank, class Source>
tensor_view<const Value, Rank> values_in(std::string_view operation, const Dest& dest,
                                         const shape_t<Rank>& shape, const Source& source) {
  constexpr int rank = Rank;
  shape_t<rank> strides{};
  if constexpr (tensor_like<Source>) {
    if constexpr (std::is_same_v<element_t<Source>, Value> && rank_of<Source> <= rank) {
      check_broadcasts_to(operation, source.shape().data(), rank_of<Source>, shape.data(), rank);
      for (int axis = 0; axis < rank_of<Source>; ++axis)
        strides.data()[rank - rank_of<Source> + axis] =
            source.extent(axis) == 1 ? 0 : source.stride(axis);
      if (!may_overlap(source, dest)) return {source.data(), shape, strides};
    }
  }
  auto stored = shape;
  if constexpr (scalar<Source>) stored.fill(1);
  tensor<Value, rank> values({operation}, stored);
  evaluator<this_isa>::assign(operation, values, source, {});
  return {values.data(), shape, scalar<Source> ? strides : values.strides(), owner_of(values)};
}

/// The same elements under another shape. They are copied if strides cannot express that.
template <class T, std::size_t From, std::size_t Rank>
tensor_view<const T, Rank> regrouped_view(const tensor_view<const T, From>& x,
                                          const shape_t<Rank>& shape) {
  if constexpr (From == Rank) {
    return x;
  } else {
    layout place;
    lay_out(place, x.stored_shape().data(), From, x.strides().data());
    if (try_reshape(place, shape.data(), Rank))
      return {x.data(), shape, shape_from<Rank>(place.strides.items), owner_of(x)};
    return weft::reshape(tensor<T, From>(x), shape);
  }
}

/// Copies or adds slice `i` of `values` to slice `targets(i)` of `dest`. The targets are checked,
/// and none occurs more than `most_repeats` times.
template <int Axis, bool Adds, class Dest, class Value>
void scatter_into(std::string_view operation, Dest& dest,
                  const tensor_view<const index_t, 1>& targets,
                  const tensor_view<const Value, Dest::rank>& values, index_t most_repeats) {
  using T = element_t<Dest>;
  layout written;
  lay_out(written, dest.stored_shape().data(), rank_of<Dest>, dest.strides().data());
  check_distinct(operation, written);
  box slice;
  for (int a = 0; a < rank_of<Dest>; ++a) {
    if (a != Axis) slice.add({dest.extent(a), values.stride(a), dest.stride(a)});
  }
  T* const to = dest.data();
  scatter work({reinterpret_cast<const std::byte*>(values.data()),
                reinterpret_cast<std::byte*>(to),
                {targets.size(), values.stride(Axis), dest.stride(Axis)},
                {},
                targets.data(),
                dest.extent(Axis)},
               slice, size_of<Value>, size_of<T>,
               may_overlap_itself(written) ? one_thread : allowed_threads{});
  if constexpr (Adds && single_precision<Value>) {
    if (most_repeats > built_tuning.most_additions && work.may_be_crowded())
      return work.add_widely(wide_sum_kernels::of<T, wide_t<Value>, Value>());
  }
  if constexpr (std::is_same_v<Value, T>) {
    work.run(&scatter_slices<T, T, Adds>);
  } else {
    work.add_widely(wide_sum_kernels::of<T, Value, Value>());
  }
}

/// `index_add` if it `Adds`, and otherwise `index_copy`. An error leaves `dest` alone.
template <int Given, bool Adds, class Dest, class Indices, class Source>
void update_slices(std::string_view operation, Dest& dest, const Indices& indices,
                   const Source& source) {
  constexpr int axis = resolve_axis(Given, rank_of<Dest>);
  const auto targets = targets_in(operation, dest, axis, indices);
  const auto values = values_in<written_t<Adds, Dest, Source>>(
      operation, dest, taken_shape<axis>(operation, dest, indices), source);
  if (values.size() == 0) return;
  auto shape = dest.shape();
  shape[axis] = targets.size();
  scatter_into<axis, Adds>(operation, dest, targets, regrouped_view(values, shape), targets.size());
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Slice `i` of `source` along `Axis` replaces slice `indices(i)` of `dest`. Where an index
/// repeats, the last one wins. The source is broadcast to the shape of `take<Axis>(dest, indices)`.
template <int Axis = 0, detail::update_target Dest, expression Indices,
          detail::assign_source Source>
void index_copy(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (detail::check_index_update<Axis, Dest, Indices, Source>()) {
    detail::update_slices<Axis, false>("index_copy", dest, indices, source);
  }
}

/// As `index_copy`, but adds. An index that repeats adds each time, and its sum is rounded once.
template <int Axis = 0, detail::update_target Dest, expression Indices,
          detail::assign_source Source>
void index_add(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (detail::check_index_update<Axis, Dest, Indices, Source>() &&
                detail::check_addend<Dest, Source>()) {
    detail::update_slices<Axis, true>("index_add", dest, indices, source);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
