// Winograd's method for filters of 3 taps. To get `Side` outputs, it takes the inputs and the
// filter as polynomials, multiplies their values at `Side + 2` points, and interpolates. An image
// is transformed along both axes.
#pragma once

#include <weft/simd/simd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int Side>
struct winograd_line;

/// At 0, 1, -1 and infinity.
template <>
struct winograd_line<2> {
  static void filter(const double* g, double* to) {
    to[0] = g[0];
    to[1] = (g[0] + g[1] + g[2]) / 2;
    to[2] = (g[0] - g[1] + g[2]) / 2;
    to[3] = g[2];
  }

  template <class V>
  WEFT_INLINE static list<V, 4> input(const list<V, 4>& d) {
    return {{d[0] - d[2], d[2] + d[1], d[2] - d[1], d[3] - d[1]}};
  }

  template <class V>
  WEFT_INLINE static list<V, 2> output(const list<V, 4>& m) {
    return {{m[0] + m[1] + m[2], m[1] - m[2] + m[3]}};
  }
};

/// At 0, a, -a, b, -b and infinity. These points round less than the usual 1 and 2.
template <>
struct winograd_line<4> {
  static constexpr double a = 0.625;
  static constexpr double b = 1.5;

  static void filter(const double* g, double* to) {
    const auto at = [&](double x, double other) {
      return (g[0] + x * (g[1] + x * g[2])) / (2 * x * x * (x * x - other * other));
    };
    to[0] = g[0] / (a * a * b * b);
    to[1] = at(a, b);
    to[2] = at(-a, b);
    to[3] = at(b, a);
    to[4] = at(-b, a);
    to[5] = g[2];
  }

  template <class V>
  WEFT_INLINE static list<V, 6> input(const list<V, 6>& d) {
    const V even_a = plus(d[4], -b * b, d[2]);
    const V odd_a = plus(d[3], -b * b, d[1]);
    const V even_b = plus(d[4], -a * a, d[2]);
    const V odd_b = plus(d[3], -a * a, d[1]);
    return {{plus(even_a, -a * a, plus(d[2], -b * b, d[0])), plus(even_a, a, odd_a),
             plus(even_a, -a, odd_a), plus(even_b, b, odd_b), plus(even_b, -b, odd_b),
             plus(plus(d[5], -b * b, d[3]), -a * a, odd_a)}};
  }

  template <class V>
  WEFT_INLINE static list<V, 4> output(const list<V, 6>& m) {
    using T = typename V::value_type;
    const V even_a = m[1] + m[2];
    const V odd_a = m[1] - m[2];
    const V even_b = m[3] + m[4];
    const V odd_b = m[3] - m[4];
    return {{m[0] + even_a + even_b, plus(odd_a * T{a}, b, odd_b),
             plus(even_a * T{a * a}, b * b, even_b),
             plus(plus(m[5], a * a * a, odd_a), b * b * b, odd_b)}};
  }

 private:
  template <class V>
  WEFT_INLINE static V plus(const V& x, double factor, const V& y) {
    return simd::fma(y, V(static_cast<typename V::value_type>(factor)), x);
  }
};

/// Where the vectors of a square lie.
template <class T>
struct square_at {
  T* data;
  index_t down, across;
};

/// Applies `line`, which takes `From` vectors and gives `To`, down a square and then across it.
template <int From, int To, class T, class Line>
WEFT_INLINE void transform_square(square_at<const T> from, square_at<T> to, Line line) {
  using V = simd::vec<T>;
  list<V, From> halfway[To];
  for (int j = 0; j < From; ++j) {
    list<V, From> column;
    WEFT_UNROLL
    for (int i = 0; i < From; ++i)
      column[i] = simd::load(from.data + i * from.down + j * from.across);
    const list<V, To> result = line(column);
    WEFT_UNROLL
    for (int i = 0; i < To; ++i) halfway[i][j] = result[i];
  }
  for (int i = 0; i < To; ++i) {
    const list<V, To> result = line(halfway[i]);
    WEFT_UNROLL
    for (int j = 0; j < To; ++j) simd::store(to.data + i * to.down + j * to.across, result[j]);
  }
}

/// Each takes the squares of `channels` channels, rounded up to whole vectors.
template <class T>
struct winograd_transforms {
  using function = void (*)(square_at<const T> from, square_at<T> to, index_t channels);
  function input, output;

  static winograd_transforms of(int side) {
    if (side == 2) return {&run<2, true>, &run<2, false>};
    return {&run<4, true>, &run<4, false>};
  }

 private:
  template <int Side, bool IsInput>
  WEFT_FLATTEN static void run(square_at<const T> from, square_at<T> to, index_t channels) {
    for (index_t c = 0; c < channels; c += simd::width<T>) {
      transform_square<Side + 2, IsInput ? Side + 2 : Side, T>(
          {from.data + c, from.down, from.across}, {to.data + c, to.down, to.across},
          [](const auto& line) {
            if constexpr (IsInput) {
              return winograd_line<Side>::input(line);
            } else {
              return winograd_line<Side>::output(line);
            }
          });
    }
  }
};

/// Writes the `(Side + 2) * (Side + 2)` values of one filter `step` apart, each rounded once.
template <int Side, class T>
void transform_filter(const double (&columns)[3][3], T* to, index_t step) {
  double halfway[3][Side + 2];
  for (int j = 0; j < 3; ++j) winograd_line<Side>::filter(columns[j], halfway[j]);
  for (int i = 0; i < Side + 2; ++i) {
    const double row[] = {halfway[0][i], halfway[1][i], halfway[2][i]};
    double values[Side + 2];
    winograd_line<Side>::filter(row, values);
    for (int j = 0; j < Side + 2; ++j) to[(i * (Side + 2) + j) * step] = static_cast<T>(values[j]);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
