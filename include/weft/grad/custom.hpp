// A function with a gradient rule of the user's own.
#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <weft/grad/variable.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

/// An operand whose values a rule will read. They are copied unless they are a variable's.
template <class T, std::size_t Rank, bool HasGradient>
class rule_operand {
 public:
  static constexpr bool has_gradient = HasGradient;
  using gradient = tensor<std::conditional_t<HasGradient, compute_t<T>, float>, Rank>;

  template <class X>
  explicit rule_operand(const X& x) : shape(x.shape()) {
    if constexpr (HasGradient) {
      const variable<T, Rank> v = x;
      to = v.op.state->gradient;
      elements_ = v.value().data();
      if (!v.op.state->is_exposed()) {
        kept = kept_variable(v.op.state);
        return;
      }
      copy_ = owner_of(tensor<T, Rank>(v.value()));
    } else {
      copy_ = owner_of(tensor<T, Rank>(x));
    }
    elements_ = static_cast<const T*>(copy_.data());
  }

  tensor_view<const T, Rank> value() const { return {elements_, shape, row_major(shape), copy_}; }

  void describe(fingerprint& print) const {
    kept.describe(print, elements_, value().size() * size_of<T>);
  }

  shape_t<Rank> shape;
  edge to;
  kept_variable kept;

 private:
  const T* elements_ = nullptr;
  storage copy_;
};

template <class Backward, class T, std::size_t Rank, class... Operands>
class custom_history final : public history {
 public:
  custom_history(Backward rule, const tensor<T, Rank>& result, Operands... operands)
      : held_(held{std::move(rule), result, {std::move(operands)...}}) {
    gradients = {&gradient_, 1};
    inputs.items = edges_.data();
    std::apply(
        [this](const auto&... x) {
          ((x.has_gradient ? void(inputs[inputs.size++] = x.to) : void()), ...);
        },
        held_->operands);
  }

  void check() const override {
    std::apply([](const auto&... x) { (x.kept.check(), ...); }, held_->operands);
  }

  void describe(fingerprint& print) const override {
    std::apply([&print](const auto&... x) { (x.describe(print), ...); }, held_->operands);
    print.add(held_->result.data(), held_->result.size() * size_of<T>);
  }

  void run(const reach& how_far) override {
    const recording_scope off(false);
    run(how_far, std::index_sequence_for<Operands...>());
  }

  void release() noexcept override {
    inputs = {};
    edges_ = {};
    held_.reset();
    gradient_.clear();
  }

 private:
  struct held {
    Backward rule;
    tensor_view<const T, Rank> result;
    std::tuple<Operands...> operands;
  };

  template <class... Values>
  auto call_rule(const Values&... values) {
    using seed_view = tensor_view<const compute_t<T>, Rank>;
    const shape_t<Rank> shape = held_->result.shape();
    const seed_view seed(static_cast<const compute_t<T>*>(gradient_.data()), shape,
                         row_major(shape), gradient_.owner());
    // A formula that it returns may hold these views, but no reference to them.
    if constexpr (std::is_invocable_v<Backward&, const seed_view&, const Values&...>) {
      return held_->rule(seed, values...);
    } else {
      return held_->rule(seed, std::as_const(held_->result), values...);
    }
  }

  template <std::size_t K, class Returned>
  auto gradient_in(const Returned& returned) const {
    const auto& operand = std::get<K>(held_->operands);
    using Operand = std::remove_cvref_t<decltype(operand)>;
    if constexpr (!Operand::has_gradient) {
      return false;
    } else if constexpr (!expression<Returned>) {
      return gradient_in<K>(std::get<K>(returned));
    } else {
      using Gradient = typename Operand::gradient;
      static_assert(Returned::rank == Gradient::rank,
                    "weft::custom_gradient: a gradient must have the rank of its operand");
      if (returned.shape() != operand.shape) {
        fail<grad_error>("custom_gradient", {"the rule gave ", returned.shape(), " for operand ", K,
                                             " of shape ", operand.shape});
      }
      return Gradient(as_type<element_t<Gradient>>(returned));
    }
  }

  template <std::size_t... K>
  void run(const reach& how_far, std::index_sequence<K...> /*operands*/) {
    const auto returned = call_rule(std::get<K>(held_->operands).value()...);
    static_assert(
        outputs_in<std::remove_const_t<decltype(returned)>>::count == sizeof...(K),
        "weft::custom_gradient: the rule returns a std::tuple with a gradient for each operand");
    std::tuple parts{gradient_in<K>(returned)...};
    const leaves_lock guard(inputs);
    (add(std::get<K>(held_->operands).to, std::move(std::get<K>(parts)), how_far), ...);
  }

  template <class Part>
  static void add(const edge& to, Part part, const reach& how_far) {
    if constexpr (expression<Part>) {
      using G = element_t<Part>;
      if (to.to->epoch < how_far.adds_from) return;
      if (!to.sum().is_set()) return to.sum().replace(take_storage(std::move(part)));
      weft::view(static_cast<G*>(to.sum().writable(part.size() * size_of<G>)), part.shape()) +=
          part;
    }
  }

  std::optional<held> held_;
  std::array<edge, sizeof...(Operands)> edges_;
  gradient_sum gradient_;
};

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// `forward(xs...)` on read-only views, as a variable whose gradient rule is `backward`. That is
/// called as `backward(g, xs...)` or `backward(g, result, xs...)`, where `g` is the gradient of the
/// result. It returns that of `xs`, or a `std::tuple` with one for each.
template <class Forward, class Backward, expression... X>
auto custom_gradient(Forward forward, Backward backward, const X&... xs) {
  const auto record = [&]<class... Operands>(Operands... operands) {
    auto computed = forward(operands.value()...);
    using T = detail::element_t<decltype(computed)>;
    constexpr std::size_t rank = decltype(computed)::rank;
    tensor<T, rank> result = std::move(computed);
    if constexpr ((Operands::has_gradient || ...)) {
      const auto shape = result.shape();
      if (!detail::is_recording()) {
        return variable<T, rank>(
            shape, detail::variable_state::unrecorded(take_storage(std::move(result))));
      }
      detail::edge from{detail::shared<detail::history>(
          detail::pooled_object::make<detail::custom_history<Backward, T, rank, Operands...>>(
              0, std::move(backward), result, std::move(operands)...))};
      return variable<T, rank>(
          shape, detail::variable_state::of(take_storage(std::move(result)), std::move(from)));
    } else {
      return result;
    }
  };
  return record(
      detail::rule_operand<detail::element_t<X>, X::rank, detail::carries_gradient<X>>(xs)...);
}

}  // namespace WEFT_ISA
}  // namespace weft
