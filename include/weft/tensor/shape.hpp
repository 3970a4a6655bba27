// Shapes and strides at run time.
#pragma once

#include <array>
#include <concepts>
#include <limits>
#include <string_view>
#include <utility>

#include <weft/base/concepts.hpp>
#include <weft/base/errors.hpp>
#include <weft/base/refusal.hpp>
#include <weft/base/table.hpp>
#include <weft/tensor/sizes.hpp>

namespace weft::detail {

template <std::size_t Rank>
using shape_t = std::array<index_t, Rank>;

/// Saturates, so that a huge unsigned value is refused as too large and never taken as negative.
template <whole_number I>
constexpr index_t to_index(I value) {
  if constexpr (std::is_unsigned_v<decltype(+value)> && sizeof(I) >= sizeof(index_t)) {
    constexpr index_t largest = std::numeric_limits<index_t>::max();
    if (+value > static_cast<decltype(+value)>(largest)) return largest;
  }
  return static_cast<index_t>(value);
}

/// Reads the `sizes...` of a public function: integers, or one `shape()`.
template <whole_number... Sizes>
constexpr shape_t<sizeof...(Sizes)> to_shape(Sizes... sizes) {
  return {to_index(sizes)...};
}

/// The first `Rank` of `sizes`.
template <std::size_t Rank, class Sizes>
constexpr shape_t<Rank> shape_from(const Sizes& sizes) {
  shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != Rank; ++axis) shape[axis] = to_index(sizes[axis]);
  return shape;
}

template <whole_number I, std::size_t Rank>
constexpr shape_t<Rank> to_shape(const std::array<I, Rank>& sizes) {
  return detail::shape_from<Rank>(sizes);
}

template <class... Sizes>
concept shape_arguments = requires(const Sizes&... sizes) {
  detail::to_shape(sizes...);
};

template <class... Sizes>
inline constexpr std::size_t rank_given =
    std::tuple_size_v<decltype(detail::to_shape(std::declval<const Sizes&>()...))>;

constexpr index_t count_of(const index_t* shape, int rank) {
  index_t count = 1;
  for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
  return count;
}

/// No shape spans more elements, so byte offsets never overflow.
inline constexpr index_t max_elements = index_t{1} << 59;

constexpr bool is_too_large(const index_t* shape, int rank) {
  double span = 1;
  for (int axis = 0; axis < rank; ++axis) span *= static_cast<double>(greater(shape[axis], 1));
  return span > static_cast<double>(max_elements);
}

constexpr bool is_possible(const static_shape& shape) {
  for (const index_t size : shape.sizes) {
    if (size < dyn) return false;
  }
  return !is_too_large(shape.sizes.begin(), shape.rank);
}

/// The number of elements of a shape that came from the user.
WEFT_ENGINE index_t checked_count(std::string_view operation, const index_t* shape, int rank);

template <std::size_t Rank>
index_t checked_count(std::string_view operation, const shape_t<Rank>& shape) {
  return checked_count(operation, shape.data(), static_cast<int>(Rank));
}

/// Refuses strides that came from the user, if offsets along them could overflow.
WEFT_ENGINE void check_reach(std::string_view operation, const index_t* shape,
                             const index_t* strides, int rank);

constexpr void fill_row_major(index_t* strides, const index_t* shape, int rank) {
  index_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= greater(shape[axis], 1);
  }
}

/// This and `ends_with` are inlined for each operand of a formula. They expand a pack because a
/// loop keeps its array in memory through most of the optimiser's passes, which slows them all.
template <std::size_t Rank>
WEFT_INLINE constexpr shape_t<Rank> row_major(const shape_t<Rank>& shape) {
  shape_t<Rank> strides{};
  [&]<std::size_t... Back>(std::index_sequence<Back...>) {
    [[maybe_unused]] index_t stride = 1;
    ((strides[Rank - 1 - Back] = stride, stride *= greater(shape[Rank - 1 - Back], 1)), ...);
  }
  (std::make_index_sequence<Rank>());
  return strides;
}

constexpr bool is_row_major(const index_t* shape, const index_t* strides, int rank) {
  index_t expected = 1;
  bool dense = true;
  for (int axis = rank - 1; axis >= 0; --axis) {
    dense &= strides[axis] == expected || shape[axis] == 1;
    expected *= shape[axis];
  }
  return dense || expected == 0;
}

/// The shape of a default-constructed tensor: the static sizes, and 0 for the others.
template <std::size_t Rank>
constexpr shape_t<Rank> least_shape(const static_shape& known) {
  shape_t<Rank> shape{};
  for (int axis = 0; axis < known.rank; ++axis) shape.data()[axis] = greater(known[axis], 0);
  return shape;
}

[[noreturn]] WEFT_ENGINE void fail_static_sizes(std::string_view operation, const index_t* shape,
                                                const static_shape& known);

template <class Sizes>
constexpr void check_static_sizes([[maybe_unused]] std::string_view operation,
                                  [[maybe_unused]] const index_t* shape) {
  if constexpr (!std::is_same_v<typename Sizes::known, sizes<>>) {
    for (int axis = 0; axis < Sizes::shape.rank; ++axis) {
      if (!may_equal(Sizes::shape[axis], shape[axis])) {
        fail_static_sizes(operation, shape, Sizes::shape);
      }
    }
  }
}

template <std::size_t Rank, std::size_t Tail>
WEFT_INLINE constexpr bool ends_with(const shape_t<Rank>& shape, const shape_t<Tail>& tail) {
  return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    return (0 | ... | (tail[Axis] ^ shape[Rank - Tail + Axis])) == 0;
  }
  (std::make_index_sequence<Tail>());
}

WEFT_ENGINE void check_broadcasts_to(std::string_view operation, const index_t* from, int from_rank,
                                     const index_t* to, int to_rank);

/// Says that `shapes` cannot broadcast, because they have the sizes `a` and `b` on one axis.
[[noreturn]] WEFT_ENGINE void fail_broadcast(std::string_view operation,
                                             table<const table<const index_t>> shapes, index_t a,
                                             index_t b);

/// Fills `result`, which is as long as the longest of `shapes`, by NumPy's rule.
WEFT_ENGINE void broadcast_into(table<index_t> result, std::string_view operation,
                                table<const table<const index_t>> shapes);

/// Resolves an axis that is given at run time.
constexpr std::size_t checked_axis(std::string_view operation, index_t axis, index_t rank) {
  if (axis < -rank || axis >= rank) {
    fail<index_error>(operation, {"axis ", axis, " is out of range for rank ", rank});
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

/// Holds the shape of a tensor, view or expression. A shape that is wholly static takes no space.
template <class Sizes, bool Static = Sizes::shape.count() != dyn>
class shape_holder : public expression_base {
 public:
  using shape_type = shape_t<Sizes::shape.rank>;

  constexpr shape_holder() = default;
  constexpr explicit shape_holder(const shape_type& shape) : shape_(shape) {}
  constexpr const shape_type& stored_shape() const { return shape_; }

 private:
  shape_type shape_ = least_shape<Sizes::shape.rank>(Sizes::shape);
};

template <class Sizes>
class shape_holder<Sizes, true> : public expression_base {
 public:
  using shape_type = shape_t<Sizes::shape.rank>;

  constexpr shape_holder() = default;
  constexpr explicit shape_holder(const shape_type& /*shape*/) {}
  static constexpr const shape_type& stored_shape() { return shape_; }

 private:
  static constexpr shape_type shape_ = least_shape<Sizes::shape.rank>(Sizes::shape);
};

/// What every tensor, view and expression has.
template <class T, class Sizes>
class shaped_base : public shape_holder<Sizes> {
 public:
  using value_type = T;
  using sizes_type = Sizes;
  static constexpr std::size_t rank = Sizes::shape.rank;

  using shape_holder<Sizes>::shape_holder;

  constexpr shape_t<rank> shape() const { return this->stored_shape(); }
  constexpr index_t size() const { return count_of(this->stored_shape().data(), rank); }

  /// A negative axis counts from the end.
  template <whole_number I>
  constexpr index_t extent(I axis) const {
    return this->stored_shape()[checked_axis("extent", to_index(axis), rank)];
  }

  explicit operator bool() const = delete;   // weft: test x.item(), or all_of(x).item() for many
  void operator[](anything) const = delete;  // weft: index with x(i, j), or slice(x, i) for a row

 protected:
  constexpr void check_one_element() const {
    static_assert(may_equal(Sizes::shape.count(), 1), "weft::item: needs exactly one element");
    if (size() != 1) fail<shape_error>("item", {"needs exactly one element, not ", shape()});
  }
};

}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/tensor/shape.inl.hpp>
#endif
