// Runs a function of two elements as vectors and as a trace, and compares both with a scalar one.
#pragma once

#include <sstream>
#include <string>

#include <weft/ops/ops.hpp>

#include "ops/interpreter.hpp"
#include "support/catch.hpp"

namespace checking {

namespace detail = weft::detail;
using interpreter::word;

/// Holds every value of every element type exactly.
struct number {
  bool is_real = false;
  bool negative = false;  ///< Of an integer.
  word integer = 0;
  double real = 0;

  template <class T>
  static number of(T x) {
    if constexpr (std::is_integral_v<T>) {
      return {false, std::is_signed_v<T> && static_cast<std::int64_t>(x) < 0, static_cast<word>(x),
              static_cast<double>(x)};
    } else {
      return {true, false, 0, static_cast<double>(x)};
    }
  }

  bool matches(const number& expected, double tolerance) const {
    if (!is_real) return integer == expected.integer && negative == expected.negative;
    return samples::same(real, expected.real) ||
           (tolerance > 0 &&
            std::abs(real - expected.real) < tolerance * (std::abs(expected.real) + 0.2));
  }
};

struct outcome {
  number a, b, vector, traced, expected;
};

template <class T>
T sample(std::size_t i) {
  using source = std::conditional_t<detail::floating_element<T>, detail::compute_t<T>,
                                    std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>>;
  static const std::vector<source> values = samples::values<source>();
  const source x = values[i % values.size()];
  if constexpr (std::is_same_v<T, bool>) return x > 1;
  return static_cast<T>(x);
}

WEFT_NOINLINE inline void judge(const char* name, const std::vector<outcome>& outcomes,
                                double tolerance) {
  for (const outcome& o : outcomes) {
    if (o.vector.matches(o.expected, tolerance) && o.traced.matches(o.expected, tolerance))
      continue;
    FAIL_CHECK(name << " of " << o.a.real << " and " << o.b.real << ": vector " << o.vector.real
                    << ", trace " << o.traced.real << ", expected " << o.expected.real);
    return;
  }
  SUCCEED();
}

/// Only `compute` and the recording depend on the function under test, which keeps builds short.
template <class R, class A, class B>
WEFT_NOINLINE void compare(const char* name,
                           void (*compute)(const A*, const B*, detail::compute_t<R>*),
                           const detail::recording& recorded, int result, R (*expected)(A, B),
                           double tolerance) {
  using interpreter::pack;
  std::vector<outcome> outcomes;
  for (std::size_t turn = 0; turn < 64; turn += turn < 16 ? 1 : 7) {
    A a[64];
    B b[64];
    detail::compute_t<R> got[64];
    for (std::size_t i = 0; i < 64; ++i) {
      a[i] = sample<A>(i);
      b[i] = sample<B>(i + turn);
    }
    for (int i = 0; i < 64; i += weft::simd::width<float>) compute(a + i, b + i, got + i);
    for (std::size_t i = 0; i < 64; ++i) {
      const word traced =
          interpreter::run(recorded.instructions(), result,
                           {pack<detail::lane_t<A>>(a[i]), pack<detail::lane_t<B>>(b[i])});
      outcomes.push_back({number::of(a[i]), number::of(b[i]), number::of(got[i]),
                          number::of(interpreter::unpack<detail::lane_t<R>>(traced)),
                          number::of(expected(a[i], b[i]))});
    }
  }
  judge(name, outcomes, tolerance);
}

/// `F`, on elements of types `A` and `B`, must give the type `R` and the values of `expected`.
template <class R, class A, class B = A, class F>
void check(const char* name, F f, std::type_identity_t<R (*)(A, B)> expected,
           double tolerance = 0) {
  static_assert(std::is_same_v<detail::invoke_result_element<F, A, B>, R>);
  constexpr int lanes = weft::simd::width<float>;
  const auto compute = [](const A* a, const B* b, detail::compute_t<R>* out) {
    detail::store_value(out, detail::apply_function<A, B>(F{}, detail::load_value<lanes>(a),
                                                          detail::load_value<lanes>(b)));
  };
  const detail::recording recorded;
  const auto a = detail::from_lanes<A>(detail::trace<detail::lane_t<A>>::input(0));
  const auto b = detail::from_lanes<B>(detail::trace<detail::lane_t<B>>::input(1));
  compare<R, A, B>(name, compute, recorded, detail::apply_function<A, B>(f, a, b).id, expected,
                   tolerance);
}

}  // namespace checking
