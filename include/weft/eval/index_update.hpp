// Writing to the slices of a tensor that a list of indices names. These run at once, in place.
#pragma once

#include <string_view>
#include <type_traits>

#include <weft/eval/compound.hpp>
#include <weft/eval/repeats.hpp>
#include <weft/expr/axes.hpp>
#include <weft/expr/slice.hpp>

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

/// Adds `values`, which are wider than `dest`. Only an index that repeats gets a slice for its sum.
template <int Axis, class Dest, class Target, class Values>
void add_repeated(std::string_view operation, Dest& dest, Target target, Values& values,
                  const repeats& found) {
  auto shape = dest.shape();
  shape[Axis] = found.count();
  Values sums({operation}, shape);
  for_each_run(
      values.extent(Axis),
      [&](index_t i) { return target(i) == target(i - 1) + 1 && found.follows(i); },
      [&](index_t first, index_t count) {
        const auto to = slices_at<Axis>(dest, target(first), count);
        const auto from = slices_at<Axis>(values, first, count);
        const auto sum = slices_at<Axis>(sums, found.number_of(first), count);
        const auto add = [&from]<class Out>(const Out& out, const auto& before) {
          if (from.size() != 1) return eval_into(out, before + from);
          // As in a histogram, where setting up an evaluation would take most of the time.
          const auto start = static_cast<element_t<Values>>(*before.data());
          *out.data() = static_cast<element_t<Out>>(start + *from.data());
        };
        switch (found.part_of(first)) {
          case repeats::only: return add(to, to);
          case repeats::first: return add(sum, to);
          case repeats::middle: return add(sum, sum);
          case repeats::last: return add(to, sum);
        }
      });
}

/// Calls `write(part of dest, part of source)` for each run of indices. The indices and the source
/// are evaluated, the latter as `Value`, and checked first, so they may overlap `dest`, and an
/// error leaves it alone. A `Value` that is wider than `dest` is for adding.
template <int Given, class Value, class Dest, class Indices, class Source, class Write>
void update_slices(std::string_view operation, Dest& dest, const Indices& indices,
                   const Source& source, Write write) {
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
  if constexpr (!std::is_same_v<Value, element_t<Dest>>) {
    const repeats found(operation, targets.size(), dest.extent(axis), target);
    if (found.count() > 0) return add_repeated<axis>(operation, dest, target, values, found);
  }
  for_each_run(
      targets.size(), [&](index_t i) { return target(i) == target(i - 1) + 1; },
      [&](index_t first, index_t count) {
        write(slices_at<axis>(dest, target(first), count), slices_at<axis>(values, first, count));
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
    detail::update_slices<Axis, detail::element_t<Dest>>(
        "index_copy", dest, indices, source,
        [](const auto& to, const auto& from) { eval_into(to, from); });
  }
}

/// As `index_copy`, but adds. An index that repeats adds each time, and its sum is rounded once.
template <int Axis = 0, tensor_like Dest, expression Indices, detail::assign_source Source>
void index_add(Dest&& dest, const Indices& indices, const Source& source) {
  if constexpr (detail::check_index_update<Axis, Dest, Indices>()) {
    detail::update_slices<Axis, detail::addend_t<Dest, Source>>(
        "index_add", dest, indices, source, [](const auto& to, const auto& from) { to += from; });
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
