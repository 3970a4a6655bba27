// `backward`, `grad` and `value_and_grad`.
#pragma once

#include <tuple>
#include <weft/grad/backward_pass.hpp>
#include <weft/grad/recorder.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

/// Runs a formula as the last statement of a graph, and then that graph backward from `seed`. With
/// `WantsResult`, it fills `result`. `inspect` sees the pass before it starts.
template <occasion When, bool WantsResult, class E, class Inspect>
void run_backward(const E& formula, tensor_storage seed, const tensor_storage* result,
                  reach how_far, const Inspect& inspect) {
  with_differentiable<When, node_t<const E&>>(formula, [&](const auto& tree) {
    const shared<history> last = run_and_record<When, WantsResult>(tree, result, {});
    backward_pass pass(*last.get(), how_far);
    inspect(pass);
    last->gradients[0].replace(std::move(seed));
    pass.run();
  });
}

template <class E>
tensor_storage seed_of_one(std::string_view operation, const E& formula) {
  using G = compute_t<element_t<E>>;
  if (formula.size() != 1) {
    fail<shape_error>(operation, {"needs a result of one element, not ", formula.shape(),
                                  "; sum it, or give backward a seed"});
  }
  tensor_storage seed(size_of<G>, nullptr);
  *static_cast<G*>(seed.data()) = G(1);
  return seed;
}

template <class E>
constexpr bool check_backward() {
  static_assert(carries_gradient<E>,
                "weft::backward: this does not depend on a variable; declare the "
                "tensors to differentiate as variable<T, Rank>");
  return carries_gradient<E>;
}

/// What the function of `grad` is given as its argument `Position`.
template <class T, std::size_t Rank, int Position>
class argument : public variable_node<T, Rank, Position> {
 public:
  using variable_node<T, Rank, Position>::operator=;

  template <class X>
  explicit argument(std::in_place_t /*tag*/, const X& x)
      : variable_node<T, Rank, Position>(x.shape(), state_of(x)) {}

 private:
  template <class X>
  static shared<variable_state> state_of(const X& x) {
    if constexpr (tensor_like<X>) {
      const tensor_view<const T, Rank> shown = x;
      if (shown.is_contiguous() && owner_of(shown).data() != nullptr)
        return variable_state::of(owner_of(shown), shown.data(), variable_state::new_leaf());
    }
    return variable_state::leaf(take_storage(tensor<T, Rank>(without_gradient(x))));
  }
};

template <class X>
tensor<compute_t<element_t<X>>, X::rank> taken_gradient(const X& x, const edge& leaf) {
  return {leaf.sum().take(x.size() * size_of<compute_t<element_t<X>>>), x.shape(), std::in_place};
}

/// One call of `grad`.
class grad_scope {
 public:
  grad_scope() {
    if (outer_ == 0) outermost() = how_far.runs_from;
  }
  grad_scope(const grad_scope&) = delete;
  grad_scope& operator=(const grad_scope&) = delete;
  ~grad_scope() { outermost() = outer_; }

  const reach how_far = [epoch = start_epoch()] { return reach{epoch, epoch}; }();

  /// An outer call would take the gradients of this one for constants.
  void operator()(const backward_pass& pass) const {
    pass.for_each_input([this](const edge& input) {
      if (outer_ == 0 || input.to->epoch < outer_ || input.to->epoch >= how_far.runs_from) return;
      fail<grad_error>("grad",
                       {"there are no second derivatives, but the function uses a variable of "
                        "an outer call of grad; detach it"});
    });
  }

 private:
  /// The epoch of the first call that is running on this thread, or 0.
  static std::uint64_t& outermost() {
    static thread_local std::uint64_t epoch = 0;
    return epoch;
  }

  std::uint64_t outer_ = outermost();
  recording_scope records_{true};
};

inline void refuse_arguments(const backward_pass& pass) {
  pass.for_each_input([](const edge& input) {
    if (input.to->is_argument)
      fail<grad_error>("backward",
                       {"this would add to the result of a call of grad; detach its arguments"});
  });
}

template <class E>
void refuse_unrecorded(const E& formula) {
  if constexpr (any_variable<E>) {
    if (!formula.op.state->gradient.to->is_unrecorded) return;
    fail<grad_error>("backward", {"this variable was computed under no_grad, so no gradient "
                                  "can reach those that it came from"});
  }
}

/// The value, if it is wanted, and the gradients.
template <bool WantsValue, class F, int... I, class... X>
auto differentiate(F& function, std::integer_sequence<int, I...> /*positions*/, const X&... xs) {
  static_assert(
      (floating_element<element_t<X>> && ...),
      "weft::grad: the operands are floating tensors; let the function capture any others");
  static_assert(
      !(carries_gradient<X> || ...),
      "weft::grad: the operands are plain tensors, and there are no second derivatives; use "
      "detach(x), or backward");
  const grad_scope scope;
  std::tuple arguments{argument<element_t<X>, X::rank, I>(std::in_place, xs)...};
  const edge leaves[] = {std::get<I>(arguments).op.state->gradient...};
  for (const edge& leaf : leaves) leaf.to->is_argument = true;
  const auto formula = function(std::get<I>(arguments)...);
  using E = decltype(formula);
  static_assert(expression<E>,
                "weft::grad: the function must return a formula, not a number from item()");
  using T = element_t<E>;
  tensor_storage seed = seed_of_one("grad", formula);
  T value{};
  if constexpr (carries_gradient<E>) {
    const tensor_storage result(WantsValue ? size_of<T> : 0, nullptr);
    run_backward<occasion::as_loss, WantsValue>(
        formula, std::move(seed), WantsValue ? &result : nullptr, scope.how_far, scope);
    if constexpr (WantsValue) value = *static_cast<const T*>(result.data());
  } else if constexpr (WantsValue) {
    value = formula.item();
  }
  if constexpr (WantsValue) {
    return std::make_tuple(value, taken_gradient(xs, leaves[I])...);
  } else if constexpr (sizeof...(X) > 1) {
    return std::make_tuple(taken_gradient(xs, leaves[I])...);
  } else {
    return taken_gradient(xs..., leaves[0]);
  }
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Adds the gradient of `e`, which has one element, to that of each leaf that it came from. It
/// frees what the statements on the way have saved, so they can run backward only once.
template <expression E>
void backward(const E& e) {
  if constexpr (detail::check_backward<E>()) {
    detail::refuse_unrecorded(e);
    detail::run_backward<detail::occasion::as_loss, false>(e, detail::seed_of_one("backward", e),
                                                           nullptr, {}, detail::refuse_arguments);
  }
}

/// Likewise for the gradient of `sum(e * seed)`. The two have one shape.
template <expression E, expression Seed>
void backward(const E& e, const Seed& seed) {
  static_assert(E::rank == Seed::rank, "weft::backward: the seed must have the rank of the result");
  if constexpr (detail::check_backward<E>() && E::rank == Seed::rank) {
    using G = detail::compute_t<detail::element_t<E>>;
    if (seed.shape() != e.shape()) {
      detail::fail<shape_error>("backward",
                                {"the seed is ", seed.shape(), ", but the result is ", e.shape()});
    }
    detail::refuse_unrecorded(e);
    detail::run_backward<detail::occasion::at_once, false>(
        e, take_storage(tensor<G, E::rank>(detail::as_type<G>(detail::without_gradient(seed)))),
        nullptr, {}, detail::refuse_arguments);
  }
}

/// A `std::tuple` of the number `f(xs...)`, and its gradient with respect to each of `xs`. The
/// function is given variables. Any others that it uses are constants.
template <class F, expression... X>
requires(sizeof...(X) > 0) auto value_and_grad(F&& f, const X&... xs) {
  return detail::differentiate<true>(f, std::make_integer_sequence<int, sizeof...(X)>(), xs...);
}

/// The gradient alone, or a `std::tuple` of them.
template <class F, expression... X>
requires(sizeof...(X) > 0) auto grad(F&& f, const X&... xs) {
  return detail::differentiate<false>(f, std::make_integer_sequence<int, sizeof...(X)>(), xs...);
}

}  // namespace WEFT_ISA

WEFT_OTHERWISE(backward, "it takes a formula or a variable, and any seed is a tensor");
WEFT_OTHERWISE(grad, "the function comes first, and then tensors");
WEFT_OTHERWISE(value_and_grad, "the function comes first, and then tensors");

}  // namespace weft
