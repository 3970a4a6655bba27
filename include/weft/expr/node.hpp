// The one class template of which expression trees are made.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/expr/advice.hpp>
#include <weft/expr/facts.hpp>
#include <weft/simd/arrange.hpp>
#include <weft/tensor/view.hpp>

namespace weft::detail {

/// The most nodes in one expression, counting every tensor, scalar and operation, and the most
/// operations within one another. With these, no compiler's own limits need raising.
inline constexpr int max_nodes = 512;
inline constexpr int max_nesting = 384;

template <std::size_t I, class Child,
          bool IsLarge = (Child::node_count > built_tuning.most_inlined_nodes)>
struct child_slot {
  Child child;
};

template <std::size_t I, class Child>
struct child_slot<I, Child, true> {
  Child child;

  WEFT_NOINLINE child_slot(const Child& given) : child(given) {}
  WEFT_NOINLINE child_slot(Child&& given) : child(std::move(given)) {}
  WEFT_NOINLINE child_slot(const child_slot&) = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): as the user's function
  WEFT_NOINLINE child_slot(child_slot&&) = default;
  child_slot& operator=(const child_slot&) = default;
  child_slot& operator=(child_slot&&) = default;  // NOLINT(performance-noexcept-move-constructor)
  WEFT_NOINLINE ~child_slot() = default;
};

template <class Indices, class... Children>
struct child_slots;

template <std::size_t... I, class... Children>
struct child_slots<std::index_sequence<I...>, Children...> : child_slot<I, Children>... {
  /// Visits the children from first to last.
  template <class F>
  WEFT_LAYER void walk([[maybe_unused]] F& visit) const {
    (child_slot<I, Children>::child.walk(visit), ...);
  }
};

template <std::size_t I, class Child, bool IsLarge>
const Child& child_at(const child_slot<I, Child, IsLarge>& slot) {
  return slot.child;
}

template <std::size_t I, class Child, bool IsLarge>
Child&& child_at(child_slot<I, Child, IsLarge>&& slot) {
  return std::move(slot.child);
}

struct node_base {};

/// Any expression as a node: a tensor or view becomes a leaf, which shares its storage.
template <expression X>
WEFT_INLINE decltype(auto) to_node(X&& x);

/// Evaluates where the destination or the source is `on_device`. Defined in gpu/.
template <class Source>
struct device_evaluator;

/// Evaluates where the source `carries_gradient`. Defined in grad/.
template <class Source>
struct recorder;

/// Has `of(x)`, which is the tree `x` with its weak floats in `double`. Defined in weak.hpp.
template <class Node>
struct widener;

/// Whether meeting a `double` would change how `X` is computed.
template <class X>
concept widens = std::remove_cvref_t<X>::can_widen;

/// A floating operand that is not weak. Weak floats that meet it take its type for good.
template <class X>
concept strong_float = !scalar<X> && inexact_element<element_t<X>> && !widens<X>;

/// `Op` applied to `Children`, which it holds by value. Its elements have type `T`. Building it
/// checks shapes and computes nothing.
template <class Op, class T, class Sizes, class... Children>
class node : public shaped_base<T, Sizes>, public node_base {
 public:
  using node_type = node;
  static constexpr bool is_on_device = (Op::facts.is_on_device || ... || Children::is_on_device);
  /// It is a list of outputs, or a `let` around one.
  static constexpr bool is_list =
      ((Op::facts.kind == node_kind::outputs) || ... || Children::is_list);
  /// A gradient can flow from it to a variable.
  static constexpr bool has_gradient = (Op::facts.is_variable || ... || Children::has_gradient) &&
                                       !Op::facts.detaches && (inexact_element<T> || is_list);
  /// It is a weak float, or integers or `bool` that depend on one.
  static constexpr bool can_widen =
      Op::facts.widens == widening::always ||
      (Op::facts.widens == widening::with_body && (false, ..., Children::can_widen)) ||
      (Op::facts.widens == widening::with_operands && !(strong_float<Children> || ...) &&
       ((single_precision<T> || Children::can_widen) || ...));
  using child_indices = std::index_sequence_for<Children...>;
  static constexpr int node_count = (1 + ... + Children::node_count);
  static constexpr int counted_nodes = (Op::facts.counts_as() + ... + Children::counted_nodes);
  static constexpr index_t nesting = [] {
    index_t deepest = 0;
    ((deepest = greater(deepest, Children::nesting + 1)), ...);
    // A name may stand at the very bottom of its body.
    return Op::facts.is_users_name ? greater(deepest, (0 + ... + Children::nesting)) : deepest;
  }();
  static constexpr bool is_within_limits =
      counted_nodes <= max_nodes && node_count <= 2 * max_nodes && nesting <= max_nesting;

  template <class... Operands>
  WEFT_INLINE node(const shape_t<Sizes::shape.rank>& shape, Op operation, Operands&&... operands)
      : shaped_base<T, Sizes>(shape),
        op(std::move(operation)),
        children{{detail::to_node(std::forward<Operands>(operands))}...} {}

  /// The leaf for a tensor or a view. Its `op` is made in place, which spares a move.
  template <class X>
  WEFT_INLINE node(std::in_place_t /*tag*/, const X& x)
      : shaped_base<T, Sizes>(x.stored_shape()), op{x.data(), x.strides(), owner_of(x)} {}

  node(const node&) = default;
  node(node&&) = default;  // NOLINT(performance-noexcept-move-constructor): as the user's function
  node& operator=(const node&) & = default;
  node& operator=(node&&) & = default;  // NOLINT(performance-noexcept-move-constructor)
  ~node() = default;

  /// Evaluates the one element.
  template <class Isa = this_isa>
  T item() const {
    this->check_one_element();
    if constexpr (is_on_device) {
      return device_evaluator<node>::template item<T>(*this);
    } else if constexpr (has_gradient) {
      return recorder<node>::detached(*this).item();
    } else {
      T value{};
      const auto dest = view(&value, this->shape());
      evaluator<Isa>::assign("item", dest, *this, {});
      return value;
    }
  }

  /// Calls `visit(op, shape)` for every node of the tree, operands before their users. The planner
  /// numbers nodes in this order.
  template <class F>
  WEFT_LAYER void walk(F& visit) const {
    children.walk(visit);
    visit(op, this->stored_shape());
  }
  template <class F>
  requires(node_count > built_tuning.most_inlined_nodes)
      WEFT_NOINLINE WEFT_FLATTEN void walk(F& visit) const {
    children.walk(visit);
    visit(op, this->stored_shape());
  }

  [[no_unique_address]] Op op;
  [[no_unique_address]] child_slots<child_indices, Children...> children;
};

/// A tree as the user holds it. `Advice` is only there to be read in a compiler's message. As an
/// operand, it is stored as its `node_type`.
template <class Advice, class Node>
class advised : public Node {
 public:
  using Node::Node;
  advised(const advised&) = default;
  advised(advised&&) = default;  // NOLINT(performance-noexcept-move-constructor): as `node`
  // Only a named formula can be replaced: `a + b = c + d` would do nothing.
  advised& operator=(const advised&) & = default;
  advised& operator=(advised&&) & = default;  // NOLINT(performance-noexcept-move-constructor)
  WEFT_REFUSE("weft: `auto` made this a formula; to update it, declare it as a tensor")
  auto operator=(  // weft: `auto` made this a formula; to update it, declare it as a tensor
      anything) const;
  ~advised() = default;
};

/// Makes a tree move field by field, which optimisers see through. g++ would copy it as a block,
/// with wide loads that wait for the narrow stores that have just built it.
struct moved_by_fields {
  moved_by_fields() = default;
  moved_by_fields(const moved_by_fields&) = default;
  WEFT_INLINE moved_by_fields(moved_by_fields&& /*other*/) noexcept {}
  moved_by_fields& operator=(const moved_by_fields&) = default;
  moved_by_fields& operator=(moved_by_fields&&) = default;
  ~moved_by_fields() = default;
};

template <class T, std::size_t Rank, origin Origin>
struct memory_leaf {
  static constexpr node_facts facts{.kind = node_kind::leaf, .is_fixed = Origin == origin::fixed};

  const T* elements;
  shape_t<Rank> steps;
  [[no_unique_address]] owner_t<Origin> owner;
  [[no_unique_address]] moved_by_fields tag{};

  const T* data() const { return elements; }
  const shape_t<Rank>& strides() const { return steps; }
};

template <class T, std::size_t Rank>
struct table_leaf : memory_leaf<T, Rank, origin::shared> {
  static constexpr auto facts = node_facts{.kind = node_kind::leaf, .is_table = true};
};

/// Marks a tensor that an operation made for its own use.
template <class X>
node<table_leaf<element_t<X>, X::rank>, element_t<X>, sizes_of<X>> as_table(const X& x) {
  return {x.shape(), {{x.data(), x.strides(), owner_of(x)}}};
}

/// Whether any operand of `X` lies in a GPU's memory.
template <class X>
concept on_device = std::remove_cvref_t<X>::is_on_device;

/// `x`, for what only shows or stores its values.
template <class X>
decltype(auto) without_gradient(const X& x) {
  if constexpr (carries_gradient<X>) {
    return recorder<X>::detached(x);
  } else {
    return x;
  }
}

template <class X>
inline constexpr bool is_device_tensor = false;

/// It is copied a register at a time, which optimisers see through, so that a formula that is
/// evaluated at once reads the original.
template <class Fixed>
struct fixed_leaf {
  // In a template, GCC 16 crashes on facts with no `name` unless their type is spelt this way.
  static constexpr auto facts = node_facts{.kind = node_kind::leaf, .is_fixed = true};
  using T = element_t<Fixed>;
  static constexpr int count = static_cast<int>(shape_of<Fixed>.count());

  list<T, count> values;

  WEFT_INLINE fixed_leaf(const T* elements) {
    native::copy_in_pieces<count>(elements, values.begin());
  }
  WEFT_INLINE fixed_leaf(const fixed_leaf& other) noexcept : fixed_leaf(other.data()) {}
  fixed_leaf& operator=(const fixed_leaf&) = default;
  ~fixed_leaf() = default;

  const T* data() const { return values.begin(); }
  static const auto& strides() { return Fixed::strides(); }
};

template <class T>
struct scalar_leaf {
  static constexpr auto facts = node_facts{.kind = node_kind::scalar};

  T value;
};

template <class T>
WEFT_INLINE node<scalar_leaf<T>, T, sizes<>> scalar_node(T value) {
  return {{}, {value}};
}

/// A scalar in a weak float, which keeps the value that was written. As a `leaf`, it is memory that
/// holds one element.
template <node_kind Kind, class T = float>
struct weak_number {
  static constexpr auto facts =
      node_facts{.kind = Kind, .is_fixed = Kind == node_kind::leaf, .widens = widening::always};
  T value;
  type_of<wide_type(dtype_of<T>)> written;

  const T* data() const { return &value; }
  static const auto& strides() { return fixed<float>::strides(); }
};

template <node_kind Kind = node_kind::scalar, class T = float, class S>
WEFT_INLINE node<weak_number<Kind, T>, T, sizes<>> weak_node(S value) {
  return {{}, {cast_scalar<T>(value), cast_scalar<decltype(weak_number<Kind, T>::written)>(value)}};
}

template <expression X>
WEFT_INLINE decltype(auto) to_node(X&& x) {
  using plain = std::remove_cvref_t<X>;
  using T = element_t<X>;
  using Sizes = typename plain::sizes_type;
  if constexpr (std::is_base_of_v<node_base, plain>) {
    return std::forward<X>(x);
  } else if constexpr (is_fixed<plain>) {
    return node<fixed_leaf<plain>, T, Sizes>({}, {x.data()});
  } else {
    using leaf = memory_leaf<T, plain::rank, origin_of<plain>>;
    return node<leaf, T, Sizes>(std::in_place, x);
  }
}

template <class X>
using node_t =
    typename std::remove_cvref_t<decltype(detail::to_node(std::declval<X>()))>::node_type;

/// `x`, computed in `double` if it is weak.
template <class X>
WEFT_INLINE decltype(auto) widened(X&& x) {
  if constexpr (widens<X>) {
    return widener<node_t<X>>::of(std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

template <class T, class Sizes, class Op, class... X>
WEFT_INLINE auto make_node(const shape_t<Sizes::rank>& shape, Op op, X&&... operands) {
  if constexpr (Op::facts.kind == node_kind::producer) {
    static_assert(!meets_complex<Op, element_t<X>...>,
                  "weft: this operation does not take complex numbers, which have no order; use "
                  "real(z) or abs(z)");
  }
  constexpr bool meets_double = double_precision<T> && Op::facts.kind == node_kind::producer;
  if constexpr (meets_double && (widens<X> || ...)) {
    return make_node<T, Sizes>(shape, std::move(op), detail::widened(std::forward<X>(operands))...);
  } else {
    using plain = node<Op, T, Sizes, node_t<X>...>;
    // A second type for each node of a huge tree would show in the time to compile it.
    using result = std::conditional_t<(plain::node_count <= 100), advised<advice, plain>, plain>;
    return result{shape, std::move(op), std::forward<X>(operands)...};
  }
}

/// Stands in for a result after a `static_assert` has failed, so that no second error follows.
template <class T = float, class Sizes = sizes<>>
tensor_for<T, Sizes> after_error() {
  return {};
}

}  // namespace weft::detail
