// A tensor that remembers how it was computed.
#pragma once

#include <weft/expr/node.hpp>
#include <weft/grad/operations.hpp>
#include <weft/grad/variable_state.hpp>
#include <weft/tensor/makers.hpp>

namespace weft {

namespace detail {

/// The `Position` of a variable that is only read.
inline constexpr int detached_position = -2;

/// `Position` is that of an argument of `grad`, which helps to guess which leaves are one.
template <class T, std::size_t Rank, int Position = nowhere>
struct variable_leaf {
  static constexpr auto facts = node_facts{
      .kind = node_kind::leaf, .is_variable = true, .detaches = Position == detached_position};
  static constexpr int position = Position;

  shared<variable_state> state;
  shape_t<Rank> steps;

  const T* data() const { return static_cast<const T*>(state->elements()); }
  const shape_t<Rank>& strides() const { return steps; }
};

/// The state of a `variable<T, Rank>` that holds `source`.
template <class T, std::size_t Rank, class Isa, class E>
shared<variable_state> state_for(const E& source) {
  if constexpr (!check_conversion<T, sizes_t<dynamic_shape(Rank)>, E, true>()) {
    return {};
  } else if constexpr (!carries_gradient<E>) {
    return variable_state::leaf(take_storage(tensor<T, Rank>(source)));
  } else if constexpr (std::is_same_v<element_t<E>, T>) {
    return recorder<E>::evaluate(source, {}).op.state;
  } else {
    return state_for<T, Rank, Isa>(weft::cast<T>(source));
  }
}

template <std::size_t Rank, class E>
shape_t<Rank> shape_if_of_rank(const E& source) {
  if constexpr (E::rank == Rank) return source.shape();
  return {};
}

/// What `variable` and the arguments of `grad` have in common.
template <class T, std::size_t Rank, int Position = nowhere>
class variable_node
    : public node<variable_leaf<T, Rank, Position>, T, sizes_t<dynamic_shape(Rank)>> {
  static_assert(
      floating_element<T>,
      "weft::variable: elements are float, double, f16 or bf16; there are no gradients of "
      "integers or of complex numbers");
  static_assert(Rank <= max_rank, "weft::variable: the rank is at most 8");
  using base = node<variable_leaf<T, Rank, Position>, T, sizes_t<dynamic_shape(Rank)>>;

 public:
  variable_node(const shape_t<Rank>& shape, shared<variable_state> state)
      : base(shape, {std::move(state), row_major(shape)}) {}

  variable_node(const variable_node&) = default;
  variable_node& operator=(const variable_node&) = default;
  ~variable_node() = default;

  /// Rebinds it. The values that it had do not change.
  template <expression E, class Isa = this_isa>
  variable_node& operator=(const E& source) {
    return *this = variable_node(shape_if_of_rank<Rank>(source), state_for<T, Rank, Isa>(source));
  }

  /// Rebinds it to a new leaf of the same shape, filled with `number`.
  template <scalar S>
  variable_node& operator=(S number) {
    return *this = {this->shape(),
                    variable_state::leaf(take_storage(full<T>(number, this->shape())))};
  }

  // clang-format off
  template <class U, std::size_t R, class Known, origin Origin>
  operator basic_view<U, R, Known, Origin>() const WEFT_DELETED("weft: pass v.value() as a view");
  // clang-format on

  /// A read-only view.
  tensor_view<const T, Rank> value() const {
    const storage& owner = state().settled(this->size() * size_of<T>);
    return {this->op.data(), this->shape(), this->op.strides(), owner};
  }

  T item() const { return value().item(); }

  template <whole_number... I>
  T operator()(I... indices) const {
    return value()(indices...);
  }

  /// Whether it was not computed from other variables, and so keeps a gradient.
  bool is_leaf() const { return state().gradient.to->is_leaf(); }

  /// A leaf's gradient, which `backward` adds to. That of 16-bit floats is `float`.
  tensor_view<compute_t<T>, Rank> grad() const {
    const std::scoped_lock guard(leaf_lock("grad"));
    gradient_sum& sum = state().gradient.sum();
    void* const elements = sum.writable(this->size() * size_of<compute_t<T>>);
    return {static_cast<compute_t<T>*>(elements), this->shape(), this->op.strides(), sum.owner()};
  }

  void zero_grad() const {
    const std::scoped_lock guard(leaf_lock("zero_grad"));
    state().gradient.sum().reset(this->size() * size_of<compute_t<T>>);
  }

  /// A writable view of a leaf, for updates. A statement that needs the old values can then no
  /// longer run backward.
  tensor_view<T, Rank> mutable_value() const {
    leaf_lock("mutable_value");
    const storage& owner = state().settled(this->size() * size_of<T>);
    ++state().gradient.to->version;
    return {static_cast<T*>(owner.data()), this->shape(), this->op.strides(), owner};
  }

 private:
  variable_state& state() const { return *this->op.state.get(); }

  std::mutex& leaf_lock(std::string_view operation) const {
    if (!is_leaf()) {
      fail<grad_error>(operation,
                       {"this variable of shape ", this->shape(),
                        " was computed from others, and is not a leaf; to update a leaf, "
                        "write w.mutable_value() -= step"});
    }
    return *state().gradient.to->lock;
  }
};

template <class T, std::size_t Rank, int Position>
std::true_type is_variable_node(const variable_node<T, Rank, Position>*);

template <class X>
concept any_variable = requires(std::remove_cvref_t<X>* x) {
  detail::is_variable_node(x);
};

}  // namespace detail

/// An operand like any other. Made from a formula with no variable, it is a leaf; otherwise it
/// records that formula. A copy shares the value and the gradient.
template <class T, std::size_t Rank>
class variable : public detail::variable_node<T, Rank> {
  using base = detail::variable_node<T, Rank>;

 public:
  using base::base;

  variable() : variable(tensor<T, Rank>()) {}

  variable(tensor<T, Rank>&& values)
      : base(values.stored_shape(), detail::variable_state::leaf(take_storage(std::move(values)))) {
  }

  variable(detail::braces<T, Rank> values) : variable(tensor<T, Rank>(values)) {}

  template <expression E, class Isa = detail::this_isa>
  variable(const E& source)
      : base(detail::shape_if_of_rank<Rank>(source), detail::state_for<T, Rank, Isa>(source)) {}

  template <expression E, class Isa = detail::this_isa>
  variable& operator=(const E& source) {
    base::template operator=<E, Isa>(source);
    return *this;
  }

  template <scalar S>
  variable& operator=(S number) {
    base::operator=(number);
    return *this;
  }
};

/// The values of `x`, through which no gradient flows. They can be assigned to a plain tensor.
template <operand X>
auto detach(X&& x) {
  if constexpr (detail::any_variable<X>) {
    using T = detail::element_t<X>;
    using leaf = detail::variable_leaf<T, detail::rank_of<X>, detail::detached_position>;
    return detail::make_node<T, detail::sizes_of<X>>(x.shape(), leaf{x.op.state, x.op.steps});
  } else {
    return detail::call<detail::ops::detach>(std::forward<X>(x));
  }
}

template <expression E>
variable(const E&) -> variable<detail::element_t<E>, E::rank>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define WEFT_REBINDING(op)                                        \
  template <detail::any_variable V, detail::assign_source Source> \
  V& operator op##=(V& v, const Source& source) {                 \
    v = v op source;                                              \
    return v;                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

inline namespace WEFT_ISA {
WEFT_REBINDING(+)
WEFT_REBINDING(-)
WEFT_REBINDING(*)
WEFT_REBINDING(/)
}  // namespace WEFT_ISA
#undef WEFT_REBINDING

}  // namespace weft
