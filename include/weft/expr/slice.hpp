// Python's `x[...]`.
#pragma once

#include <concepts>
#include <initializer_list>
#include <limits>
#include <utility>

#include <weft/expr/linear_view.hpp>

namespace weft {

/// A whole axis: `:`.
inline constexpr struct all_t {
} all;

/// A new axis of size 1.
inline constexpr struct newaxis_t {
} newaxis;

/// An open end of a `range`.
inline constexpr struct none_t {
} none;

namespace detail {

struct range_end {
  constexpr range_end(none_t /*open*/) {}
  template <whole_number I>
  constexpr range_end(I index) : value(to_index(index)), is_open(false) {}

  index_t value = 0;
  bool is_open = true;
};

}  // namespace detail

/// Python's `start:stop:step`. A negative end counts from the back, and both ends are clamped.
class range {
 public:
  constexpr range(detail::range_end start, detail::range_end stop, index_t step = 1)
      : start_(start), stop_(stop), step_(step) {}

  struct selection {
    index_t start;
    index_t count;
    index_t step;
  };

  /// What this selects from an axis of `size` elements.
  constexpr selection within(index_t size) const {
    if (step_ == 0) detail::fail<shape_error>("slice", {"the step of a range cannot be 0"});
    // A step beyond the size selects the same elements, and could overflow a stride.
    const index_t step = detail::clamped(step_, -size - 1, size + 1);
    const index_t low = step > 0 ? 0 : -1;
    const index_t high = low + size;
    const auto place = [&](const detail::range_end& end, index_t open) {
      if (end.is_open) return open;
      return detail::clamped(end.value < 0 ? end.value + size : end.value, low, high);
    };
    const index_t start = place(start_, step > 0 ? low : high);
    const index_t stop = place(stop_, step > 0 ? high : low);
    const index_t span = detail::greater(step > 0 ? stop - start : start - stop, 0);
    return {start, detail::ceil_div(span, detail::magnitude(step)), step};
  }

 private:
  detail::range_end start_;
  detail::range_end stop_;
  index_t step_;
};

namespace detail {

enum class selector { index, whole, part, added, invalid };

template <class S>
inline constexpr selector selector_of =
    integer_element<S> || plain_enum<S> ? selector::index : selector::invalid;
template <>
inline constexpr selector selector_of<all_t> = selector::whole;
template <>
inline constexpr selector selector_of<range> = selector::part;
template <>
inline constexpr selector selector_of<newaxis_t> = selector::added;

constexpr view_spec sliced(const static_shape& from, std::initializer_list<selector> selectors) {
  view_spec spec;
  int axis = 0;
  for (const selector kind : selectors) {
    if (kind == selector::added) {
      spec.shape.push(1);
      continue;
    }
    spec.targets[axis] = no_axis;
    if (kind != selector::index) spec.follow(axis, kind == selector::whole ? from[axis] : dyn);
    spec.keeps_indices &= kind == selector::whole;
    ++axis;
  }
  for (; axis < from.rank; ++axis) spec.follow(axis, from[axis]);
  return spec;
}

/// Counts a negative index from the back.
constexpr index_t checked_index(std::string_view operation, index_t index, int axis, index_t size,
                                bool allows_negative = true) {
  if (index < (allows_negative ? -size : 0) || index >= size) {
    fail<index_error>(operation,
                      {"index ", index, " is out of range for axis ", axis, " of size ", size});
  }
  return index < 0 ? index + size : index;
}

/// Takes the selectors in turn, and works out the view's shape and steps.
template <int From, int To>
struct slicer {
  shape_t<From> from;
  shape_t<To> shape{};
  view_steps<From> how{};
  int axis = 0;
  int target = 0;

  WEFT_INLINE void take(newaxis_t /*selector*/) { shape.data()[target++] = 1; }
  WEFT_INLINE void take(all_t /*selector*/) { shape.data()[target++] = from.data()[axis++]; }

  WEFT_INLINE void take(const range& part) {
    const range::selection selected = part.within(from.data()[axis]);
    how.starts[axis] = selected.start;
    how.steps[axis++] = selected.step;
    shape.data()[target++] = selected.count;
  }

  template <whole_number I>
  WEFT_INLINE void take(I index) {
    how.starts[axis] = checked_index("slice", to_index(index), axis, from.data()[axis]);
    ++axis;
  }
};

}  // namespace detail

/// Each selector is an integer, `all`, `newaxis` or a `range`. Axes left over are taken whole.
template <expression X, class... Selectors>
WEFT_INLINE auto slice(X&& x, Selectors... selectors) {
  using detail::selector;
  using detail::selector_of;
  constexpr int rank = detail::rank_of<X>;
  constexpr int used = (0 + ... + (selector_of<Selectors> == selector::added ? 0 : 1));
  constexpr bool known = ((selector_of<Selectors> != selector::invalid) && ...);
  static_assert(known, "weft::slice: a selector is an integer, all, newaxis or a range");
  static_assert(used <= rank, "weft::slice: more selectors than axes");
  if constexpr (known && used <= rank) {
    constexpr auto spec = detail::sliced(detail::shape_of<X>, {selector_of<Selectors>...});
    static_assert(spec.shape.valid, "weft::slice: the rank is at most 8");
    detail::slicer<rank, spec.shape.rank> cut{x.shape()};
    (cut.take(selectors), ...);
    for (int axis = used; axis < rank; ++axis) cut.take(all);
    return detail::make_view<spec>(std::forward<X>(x), cut.shape, cut.how);
  } else {
    return detail::after_error<detail::element_t<X>>();
  }
}

WEFT_OTHERWISE(slice, "each axis takes an integer, all, newaxis or range(a, b)");

}  // namespace weft
