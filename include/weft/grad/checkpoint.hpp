// Running a function again in the backward pass, in place of saving what it computes.
#pragma once

#include <optional>
#include <tuple>
#include <weft/grad/backward_pass.hpp>
#include <weft/grad/recorder.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

/// An argument that stays as it is until the backward pass.
template <class X>
auto lasting(const X& x) {
  if constexpr (carries_gradient<X>) {
    return weft::eval(x);
  } else if constexpr (expression<X>) {
    return tensor_for<element_t<X>, sizes_of<X>>(x);
  } else {
    return x;
  }
}

/// Calls `f(edge)` for each use that `result` makes of a variable from before `epoch`.
template <class F>
void for_each_older(const backward_pass& pass, std::uint64_t epoch, F f) {
  pass.for_each_input([&](const edge& input) {
    if (input.to->epoch < epoch) f(input);
  });
}

/// Its inputs are all the older variables that the function used, be they arguments or captured.
template <class Call, class T, std::size_t Rank>
class checkpoint_history final : public history {
 public:
  static std::size_t room_for(int uses) {
    return static_cast<std::size_t>(uses) * (sizeof(edge) + sizeof(std::uint64_t));
  }

  checkpoint_history(Call call, const shape_t<Rank>& shape, const backward_pass& pass,
                     std::uint64_t start, int uses)
      : call_(std::move(call)),
        shape_(shape),
        start_(start),
        print_(pass.fingerprint_since(start)) {
    gradients = {&gradient_, 1};
    inputs.items = reinterpret_cast<edge*>(this + 1);
    versions_ = reinterpret_cast<std::uint64_t*>(inputs.items + uses);
    for_each_older(pass, start, [this](const edge& input) {
      versions_[inputs.size] = input.to->version;
      inputs.append(input);
    });
  }

  ~checkpoint_history() override { release(); }

  void check() const override {
    for (int i = 0; i < inputs.size; ++i) check_unchanged(*inputs[i].to.get(), versions_[i]);
  }

  void run(const reach& how_far) override {
    const recording_scope on(true);
    const std::uint64_t start = start_epoch();
    const variable<T, Rank> again = (*call_)();
    const edge& last = again.op.state->gradient;
    backward_pass pass(*last.to.get(), {start, how_far.adds_from});
    bool is_same = again.shape() == shape_ && pass.fingerprint_since(start_) == print_;
    int uses = 0;
    for_each_older(pass, start, [&](const edge& input) {
      is_same &= uses < inputs.size && &inputs[uses].sum() == &input.sum();
      ++uses;
    });
    if (!is_same || uses != inputs.size) {
      fail<grad_error>("checkpoint",
                       {"the function computed other values when it ran again; what it "
                        "reads, random streams included, must stay as it was"});
    }
    last.sum() = std::move(gradient_);
    pass.run();
  }

  void release() noexcept override {
    std::destroy_n(inputs.items, std::exchange(inputs.size, 0));
    call_.reset();
    gradient_.clear();
  }

 private:
  std::optional<Call> call_;
  shape_t<Rank> shape_;
  std::uint64_t start_;
  std::uint64_t print_;
  std::uint64_t* versions_;
  gradient_sum gradient_;
};

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// `eval(f(xs...))`, which saves nothing but `xs` and runs `f` again in the backward pass. A copy
/// of `f` is kept until then, and so must be all that it refers to.
template <class F, class... X>
auto checkpoint(F f, const X&... xs) {
  auto call = [f = std::move(f), kept = std::make_tuple(detail::lasting(xs)...)] {
    return weft::eval(std::apply(f, kept));
  };
  const std::uint64_t start = detail::start_epoch();
  auto result = call();
  using Result = decltype(result);
  static_assert(expression<Result>,
                "weft::checkpoint: the function must return one formula or variable");
  if constexpr (detail::carries_gradient<Result>) {
    detail::history& last = *result.op.state->gradient.to.get();
    if (last.is_leaf() || last.epoch < start) return result;
    const detail::backward_pass pass(last, {start});
    int uses = 0;
    detail::for_each_older(pass, start, [&uses](const detail::edge&) { ++uses; });
    using History =
        detail::checkpoint_history<decltype(call), detail::element_t<Result>, Result::rank>;
    const auto values = result.value();
    detail::edge from{detail::shared<detail::history>(detail::pooled_object::make<History>(
        History::room_for(uses), std::move(call), result.shape(), pass, start, uses))};
    return Result(result.shape(),
                  detail::variable_state::of(owner_of(values), values.data(), std::move(from)));
  } else {
    return result;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
