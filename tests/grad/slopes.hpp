// Runs an operation's slope on vectors and as a trace, with no tensors, which is quick to compile.
#pragma once

#include <array>
#include <vector>

#include <weft/grad/dual_lanes.hpp>
#include <weft/ops/trace.hpp>
#include <weft/weft.hpp>

#include "ops/interpreter.hpp"
#include "support/catch.hpp"

namespace sloping {

namespace detail = weft::detail;
namespace ops = weft::detail::ops;
using real = long double;

/// The operands of an operation. It ignores those that it has no use for.
using point = std::array<double, 3>;

/// A slope at a point, as the CPU computes it and as a GPU would.
struct outcome {
  double vector;
  double traced;
};

template <class Op, int K, class V, int... I>
V slope_on(const V* xs, std::integer_sequence<int, I...> /*operands*/) {
  constexpr bool reads_result = (detail::slope_reads<Op, K, sizeof...(I)> & 8) != 0;
  V y = 0;
  if constexpr (detail::slope_kind_of<Op, K, sizeof...(I)> == detail::slope_kind::zero) {
    return y;
  } else {
    if constexpr (reads_result) y = Op::apply(xs[I]...);
    return detail::chained<Op, K, V>({detail::dependence::all, 1}, y, xs[I]...).rate;
  }
}

/// One slope in the type `T`.
template <class T>
struct slope_in {
  static constexpr int lanes = weft::simd::width<float>;
  using vec = weft::simd::vec<T, lanes>;
  using trace = detail::trace<T>;

  vec (*on_vectors)(const vec*);
  trace (*on_traces)(const trace*);

  template <class Op, int K, int Arity>
  static slope_in of() {
    constexpr std::make_integer_sequence<int, Arity> operands;
    return {[](const vec* xs) { return slope_on<Op, K>(xs, decltype(operands){}); },
            [](const trace* xs) { return slope_on<Op, K>(xs, decltype(operands){}); }};
  }

  /// Neighbouring points share a vector.
  std::vector<outcome> at(const std::vector<point>& points) const {
    const detail::recording recorded;
    const trace inputs[] = {trace::input(0), trace::input(1), trace::input(2)};
    const int result = on_traces(inputs).id;
    std::vector<outcome> outcomes;
    for (std::size_t first = 0; first < points.size(); first += lanes) {
      T given[3][lanes];
      for (std::size_t j = 0; j < 3; ++j) {
        for (std::size_t i = 0; i < lanes; ++i)
          given[j][i] = static_cast<T>(points[std::min(first + i, points.size() - 1)][j]);
      }
      const vec xs[] = {weft::simd::load<lanes>(given[0]), weft::simd::load<lanes>(given[1]),
                        weft::simd::load<lanes>(given[2])};
      T got[lanes];
      weft::simd::store(got, on_vectors(xs));
      for (std::size_t i = 0; i < lanes && first + i < points.size(); ++i) {
        using interpreter::pack;
        const auto traced =
            interpreter::run(recorded.instructions(), result,
                             {pack(given[0][i]), pack(given[1][i]), pack(given[2][i])});
        outcomes.push_back({got[i], interpreter::unpack<T>(traced)});
      }
    }
    return outcomes;
  }
};

/// The slope of an operation for one operand, in both types.
struct slope {
  std::string name;
  std::size_t operand;
  slope_in<float> in_float;
  slope_in<double> in_double;
};

template <class Op, int K = 0, int Arity = 1>
slope slope_of() {
  return {std::string(Op::name) + " for operand " + std::to_string(K), K,
          slope_in<float>::of<Op, K, Arity>(), slope_in<double>::of<Op, K, Arity>()};
}

template <class Op, int Arity = 1>
std::vector<slope> slopes_of() {
  return []<int... K>(std::integer_sequence<int, K...>) {
    return std::vector<slope>{slope_of<Op, K, Arity>()...};
  }
  (std::make_integer_sequence<int, Arity>());
}

inline real sigmoid(real x) { return 1 / (1 + std::exp(-x)); }
inline real normal_below(real x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }
inline constexpr real pi = 3.14159265358979323846264338L;

}  // namespace sloping
