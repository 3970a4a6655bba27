// Writing to the slices of a tensor that a list of indices names. These run at once, in place.
#pragma once

#include <string_view>
#include <type_traits>

#include <weft/eager/repeated_indices.hpp>
#include <weft/eval/compound.hpp>
#include <weft/expr/axes.hpp>
#include <weft/expr/slice.hpp>
#include <weft/ops/folds.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

/// `count` indices of one axis, borrowed so that a loop over many touches no reference count.
template <int Axis, class X>
auto slices_at(X& x, index_t first, index_t count) {
  auto shape = x.shape();
  shape[Axis] = count;
  return weft::strided_view(x.data() + first * x.stride(Axis), shape, x.strides());
}

template <int Axis, class Dest, class Indices>
constexpr bool check_index_update() {
  constexpr bool has_axis = is_axis(Axis, rank_of<Dest>);
  constexpr bool is_list = rank_of<Indices> == 1 && integer_element<element_t<Indices>>;
  static_assert(has_axis, "weft::index_copy, index_add: the axis is out of range");
  static_assert(is_list, "weft::index_copy, index_add: the indices must be integers of rank 1");
  return has_axis && is_list;
}

/// The type in which `index_add` takes the source and keeps its sums, on the CPU and on devices. A
/// sum starts from the destination's value, goes in the order of the indices, and is rounded once.
/// With more than `most_additions` indices, `float` sums are kept more exactly still.
template <class Dest, class Source>
using addend_t =
    std::conditional_t<floating_element<element_t<Dest>>,
                       compute_t<result_t<ops::add, element_t<Dest>, marker_t<Source>>>,
                       element_t<Dest>>;

/// Calls `write(first, count)` for each run of places, in which all but the first `follows(i)`.
template <class Follows, class Write>
void for_each_run(index_t length, Follows follows, Write write) {
  for (index_t first = 0, last = 1; first < length; first = last++) {
    while (last < length && follows(last)) ++last;
    write(first, last - first);
  }
}

/// `out = before + term`, computed as `Sum`.
template <class Sum, class Out, class Before, class Term>
void add_slices(const Out& out, const Before& before, const Term& term) {
  if (term.size() != 1) return eval_into(out, as_type<Sum>(before) + term);
  // As in a histogram, where setting up an evaluation would take most of the time.
  *out.data() = static_cast<element_t<Out>>(static_cast<Sum>(*before.data()) + *term.data());
}

/// Adds `values` by way of sums of type `Sum`, which is wider than `dest`. Only an index that
/// repeats gets a slice for its sum. If none does, this does nothing and returns false.
template <int Axis, class Sum, class Dest, class Target, class Values>
bool add_repeated(std::string_view operation, Dest& dest, Target target, Values& values) {
  const repeats found(operation, values.extent(Axis), dest.extent(Axis), target);
  if (found.count() == 0) return false;
  auto shape = dest.shape();
  shape[Axis] = found.count();
  tensor<Sum, Dest::rank> sums({operation}, shape);
  for_each_run(
      values.extent(Axis),
      [&](index_t i) { return target(i) == target(i - 1) + 1 && found.follows(i); },
      [&](index_t first, index_t count) {
        const auto to = slices_at<Axis>(dest, target(first), count);
        const auto from = slices_at<Axis>(values, first, count);
        const auto sum = slices_at<Axis>(sums, found.number_of(first), count);
        switch (found.part_of(first)) {
          case repeats::only: return add_slices<element_t<Values>>(to, to, from);
          case repeats::first: return add_slices<Sum>(sum, to, from);
          case repeats::middle: return add_slices<Sum>(sum, sum, from);
          case repeats::last: return add_slices<Sum>(to, sum, from);
        }
      });
  return true;
}

/// `index_add` if it `Adds`, and otherwise `index_copy`. The indices and the source are evaluated
/// and checked first, so they may overlap `dest`, and an error leaves it alone.
template <int Given, bool Adds, class Dest, class Indices, class Source>
void update_slices(std::string_view operation, Dest& dest, const Indices& indices,
                   const Source& source) {
  using Value = std::conditional_t<Adds, addend_t<Dest, Source>, element_t<Dest>>;
  constexpr int axis = resolve_axis(Given, rank_of<Dest>);
  const auto targets = eval(indices);
  for (const auto index : targets)
    checked_index(operation, to_index(index), axis, dest.extent(axis));
  auto shape = dest.shape();
  shape[axis] = targets.size();
  tensor<Value, Dest::rank> values({operation}, shape);
  evaluator<this_isa>::assign(operation, values, source, {});
  if (dest.size() == 0) return;
  const auto target = [list = targets.data(), extent = dest.extent(axis)](index_t i) {
    const index_t index = to_index(list[i]);
    return index < 0 ? index + extent : index;
  };
  const bool is_long = std::is_same_v<Value, float> && targets.size() > built_tuning.most_additions;
  if constexpr (Adds && std::is_same_v<Value, float>) {
    if (is_long && add_repeated<axis, double>(operation, dest, target, values)) return;
  }
  if constexpr (!std::is_same_v<Value, element_t<Dest>>) {
    if (!is_long && add_repeated<axis, Value>(operation, dest, target, values)) return;
  }
  for_each_run(
      targets.size(), [&](index_t i) { return target(i) == target(i - 1) + 1; },
      [&](index_t first, index_t count) {
        const auto to = slices_at<axis>(dest, target(first), count);
        const auto from = slices_at<axis>(values, first, count);
        if constexpr (Adds) {
          to += from;
        } else {
          eval_into(to, from);
        }
      });
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Slice `i` of `source` along `Axis` replaces slice `indices(i)` of `dest`. Where an index
/// repeats, the last one wins. The source is broadcast.
template <int Axis = 0, tensor_like Dest, expression Indices, detail::assign_source Source>
void index_copy(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (detail::check_index_update<Axis, Dest, Indices>()) {
    detail::update_slices<Axis, false>("index_copy", dest, indices, source);
  }
}

/// As `index_copy`, but adds. An index that repeats adds each time, and its sum is rounded once.
template <int Axis = 0, tensor_like Dest, expression Indices, detail::assign_source Source>
void index_add(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (detail::check_index_update<Axis, Dest, Indices>()) {
    detail::update_slices<Axis, true>("index_add", dest, indices, source);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
