// Elementwise operations, reductions, products and assembling.
#pragma once

#include <cstdint>
#include <limits>

#include "record.h"

namespace released {

/// Six formulas of rank 1 and one type, as the rows of one, which compiles faster than six.
template <class A, class... Rest>
auto rows(const A& a, const Rest&... rest) {
  static_assert((std::is_same_v<typename A::value_type, typename Rest::value_type> && ...));
  const tensor<int, 2> row{{0}, {1}, {2}, {3}, {4}, {5}};
  return [&](const auto& b, const auto& c, const auto& d, const auto& e, const auto& f) {
    return where(row < 3, where(row < 1, a, where(row < 2, b, c)),
                 where(row < 4, d, where(row < 5, e, f)));
  }(rest...);
}

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

inline void operators() {
  const tensor<float, 1> x{0.1F, -2.5F, 3.5F, 7, 1e20F, -inf, not_a_number};
  const tensor<float, 1> y{0.3F, 2, -0.75F, 7, -0.3F, 2, 1};
  EXACT(rows(x + y, x - y, x * y, x / y, -x, +x));
  EXACT(rows(x == y, x != y, x<y, x <= y, x> 0.1, 7 >= x));
  EXACT(rows(abs(x), sign(x), square(x), sqrt(x), reciprocal(x), x * 0.1 + y));
  EXACT(rows(floor(x), ceil(x), round(x), trunc(x), relu(x), leaky_relu(x, 0.5)));
  EXACT(rows(minimum(x, y), maximum(x, y), copysign(x, y), floor_divide(x, y), remainder(x, y),
             clip(x, -1, 4)));
  EXACT(rows(isnan(x), isinf(x), isfinite(x), !(x > 0), (x > 0) & (y > 0), cast<bool>(x)));
  EXACT(fma(x, 2, y));
  EXACT(cast<int>(x));
  EXACT(cast<f16>(x));
  EXACT(cast<bf16>(x) * y);

  const tensor<int, 1> i{7, -7, 5, 2147483647, -2147483647 - 1};
  const tensor<int, 1> j{2, 2, 0, 3, -1};
  const tensor<std::uint8_t, 1> bytes{0, 1, 100, 200, 255};
  EXACT(rows(i + j, i * j, floor_divide(i, j), remainder(i, j), pow(i, j), abs(i)));
  EXACT(rows(i & j, i | j, i ^ j, ~i, -i, where(i > 0, bytes, j)));
  EXACT(bytes + 100);
  EXACT((bytes < 300) ^ (bytes == -1) ^ (bytes > j));
  EXACT(clip(bytes, -5, 150) * cast<std::int8_t>(j));
  EXACT(j / 4);
  EXACT(cast<std::int64_t>(i) * 3'000'000'000);
  NOTE(allclose(y, y * 1.000001), allclose(y, y * 1.1), allclose(y, y * 1.1, 0.2, 0),
       array_equal(i, i));
}

inline void functions() {
  const tensor<float, 1> x{-3.2F, -0.6F, 0.01F, 0.9F, 2.4F, 11};
  const tensor<float, 1> p{1e-3F, 0.4F, 1, 1.7F, 30, 4e9F};
  NEAR(maths, rows(exp(x), exp2(x), expm1(x), log(p), log2(p), log1p(p)));
  NEAR(maths, rows(sin(p), cos(p), tan(x), tanh(x), erf(x), rsqrt(p)));
  NEAR(maths, rows(sigmoid(x), gelu(x), gelu_tanh(x), silu(x), softplus(x), hardswish(x)));
  NEAR(maths, rows(pow(p, 0.3), pow(2, x), atan2(x, p), log(x),
                   elementwise([](auto v, auto w) { return v * tanh(w); }, x, p),
                   elementwise_scalar([](float v) { return v < 0 ? 1 : v; }, x)));
  const tensor<double, 1> d{-3.2, 0.01, 0.9, 11};
  NEAR(double_maths, rows(exp(d), log(abs(d)), sin(d), tanh(d), erf(d), d * 0.1));
}

inline void reductions() {
  const auto x = eighths(3, 21);
  const auto cube = eighths(2, 3, 2);
  const tensor<int, 2> whole{{2147483647, 5, 5}, {2147483647, -3, 0}};
  EXACT(sum(x));
  EXACT(sum<0, 2>(cube, keepdims));
  EXACT(prod<-1>(cube));
  NEAR(sums, mean<1>(x));
  EXACT(max<1>(x));
  EXACT(min<0>(x));
  NEAR(sums, var<1>(x));
  NEAR(sums, stddev<1>(x, keepdims));
  NEAR(sums, logsumexp<1>(x));
  EXACT(any_of<1>(x > 1.4));
  EXACT(all_of(x > -2));
  EXACT(argmax<1>(x));
  EXACT(argmin(x));
  EXACT(sum<0>(whole));
  NEAR(sums, mean<1>(whole));

  EXACT(relu(matmul(x, transpose(x)) - 1));
  EXACT(matmul(cube, eighths(2)));
  EXACT(matmul(whole, transpose(whole)));
  EXACT(einsum<"bij,bkj->bik">(cube, cube));
  EXACT(einsum<"...i,i">(cube, eighths(2)));
}

inline void assembling() {
  auto x = eighths(3, 4);
  const tensor<int, 1> at{2, -3, 2};
  const tensor<float, 1> line{2, not_a_number, -1, 2, 0.5};
  EXACT(concat<1>(x, x));
  EXACT(stack<0>(at, at));
  EXACT(pad<1>(x, 1, 2, 9));
  EXACT(pad<0>(at, 1, 0));
  EXACT(roll<1>(x, -1));
  EXACT(take<0>(x, at));
  EXACT(take_along<1>(x, unsqueeze<1>(at)));
  EXACT(one_hot<float>(tensor<int, 1>{2, 0}, 3));
  EXACT(cumsum<1>(x));
  EXACT(sort<0>(line));
  EXACT(argsort<0>(line));
  const auto [values, indices] = top_k<0>(line, 3);
  EXACT(values);
  EXACT(indices);
  index_add<0>(x, at, eighths(3, 4));
  EXACT(x);
  index_copy<0>(x, at, eighths(3, 4));
  EXACT(x);
}

}  // namespace released
