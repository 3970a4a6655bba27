// The mechanism under every view but `reshape`: each index of the operand is a start plus a step
// times one index of the view.
#pragma once

#include <utility>

#include <weft/expr/node.hpp>

namespace weft::detail {

/// The static part of a view.
struct view_spec {
  static_shape shape;
  /// The view's axis that walks each axis of the operand; `no_axis` for one held at its start.
  axis_map targets{};
  bool keeps_indices = true;

  /// Appends an axis that walks the operand's `axis`.
  constexpr void follow(int axis, index_t size) {
    targets[axis] = static_cast<std::int8_t>(shape.rank);
    shape.push(size);
  }
};

/// The run-time part of a view of an operand of rank `Rank`.
template <int Rank>
struct view_steps {
  list<index_t, Rank> starts{};
  list<index_t, Rank> steps{};

  constexpr view_steps() {
    for (index_t& step : steps) step = 1;
  }
};

template <axis_map Targets, int Rank, bool KeepsIndices>
struct view_op : view_steps<Rank> {
  static constexpr node_facts facts{
      .kind = node_kind::view, .name = "view", .targets = Targets, .keeps_indices = KeepsIndices};
};

template <class Op, class Sizes, bool ReadOnly, class X>
WEFT_INLINE auto view_of_memory(X& x, const shape_t<Sizes::rank>& shape,
                                const view_steps<rank_of<X>>& how) {
  using T = std::conditional_t<ReadOnly, const pointee_t<X>, pointee_t<X>>;
  const auto& from = x.strides();
  constexpr axis_map targets = Op::facts.targets;
  shape_t<Sizes::rank> strides{};
  index_t offset = 0;
  WEFT_UNROLL
  for (int axis = 0; axis < rank_of<X>; ++axis) {
    offset += how.starts[axis] * from.data()[axis];
    if (targets[axis] != no_axis)
      strides.data()[targets[axis]] += how.steps[axis] * from.data()[axis];
  }
  const bool is_empty = count_of(shape.data(), Sizes::rank) == 0;
  return view_for<T, Sizes, origin_of<std::remove_cv_t<X>>>(x.data() + (is_empty ? 0 : offset),
                                                            shape, strides, owner_of(x));
}

/// An expression that only rearranges writable memory, and so can be assigned to like a view.
template <class Node>
class writable : public Node {
 public:
  explicit writable(Node&& formula) : Node(std::move(formula)) {}
  writable(const writable&) = default;
  writable(writable&&) noexcept = default;
  ~writable() = default;

  /// As for a view: say `eval_into(v, w)`.
  const writable& operator=(const writable&) const& = delete;

  template <assign_source E, class Isa = this_isa>
  requires(!std::is_same_v<E, writable>) const writable& operator=(const E& source) const& {
    return std::move(*this).template operator=<E, Isa>(source);
  }

  template <assign_source E, class Isa = this_isa>
  const writable& operator=(const E& source) const&& {
    evaluator<Isa>::assign("operator=", *this, source, {});
    return *this;
  }
};

template <class X>
inline constexpr bool is_writable_node = false;
template <class Node>
inline constexpr bool is_writable_node<writable<Node>> = true;
template <class Node>
inline constexpr bool is_writable_node<const writable<Node>> = true;

/// A view of a temporary `fixed` would dangle, so that is copied into an expression instead.
template <class X>
concept viewable_in_place = tensor_like<X> &&
    (std::is_lvalue_reference_v<X> || !is_fixed<std::remove_cvref_t<X>>);

/// A view of memory if `x` has any, and else an expression.
template <view_spec Spec, bool ReadOnly = false, class X>
WEFT_INLINE auto make_view(X&& x, const shape_t<Spec.shape.rank>& shape,
                           const view_steps<rank_of<X>>& how = {}) {
  using op = view_op<Spec.targets, rank_of<X>, Spec.keeps_indices>;
  if constexpr (viewable_in_place<X>) {
    return view_of_memory<op, sizes_t<Spec.shape>, ReadOnly>(x, shape, how);
  } else {
    auto result = make_node<element_t<X>, sizes_t<Spec.shape>>(shape, op{how}, std::forward<X>(x));
    if constexpr (is_writable_node<std::remove_reference_t<X>> && !ReadOnly) {
      return writable(std::move(result));
    } else {
      return result;
    }
  }
}

/// The sizes of `x` on the axes that `Spec` gives them. Other axes have size 1.
template <view_spec Spec, class X>
WEFT_INLINE shape_t<Spec.shape.rank> relabelled_shape(const X& x) {
  shape_t<Spec.shape.rank> shape;
  for (index_t& size : shape) size = 1;
  WEFT_UNROLL
  for (int axis = 0; axis < rank_of<X>; ++axis) {
    if (Spec.targets[axis] != no_axis)
      shape.data()[Spec.targets[axis]] = x.stored_shape().data()[axis];
  }
  return shape;
}

/// A view that only renames, adds or drops axes.
template <view_spec Spec, class X>
WEFT_INLINE auto relabel(X&& x) {
  const auto shape = relabelled_shape<Spec>(x);
  return make_view<Spec>(std::forward<X>(x), shape);
}

}  // namespace weft::detail
