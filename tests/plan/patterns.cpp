// What the planner decides. Nothing here runs, so no kernel is compiled.
#include "support/repeated.hpp"
#include "support/testing.hpp"

using namespace weft;
using testing::repeated;

// Unlike lambdas, these have linkage, so a compiler makes no code for formulas that are only named.
struct dense_layer {
  tensor<float, 2> w;
  tensor<float, 1> b;
  auto operator()(auto v) const { return relu(matmul(std::move(v), w) + b); }
};
struct norm_layer {
  tensor<float, 1> b;
  auto operator()(auto v) const { return layer_norm(std::move(v), b, b, 1e-5); }
};
struct square_less {
  auto operator()(auto t) const { return t * t - t; }
};
struct squaring {
  auto operator()(auto v) const { return let(std::move(v), square_less{}); }
};

namespace {

/// Whether a formula has this plan.
template <class E>
constexpr bool plans(int kernels, int temporaries, pattern last) {
  return plan_of<E>.kernels == kernels && plan_of<E>.temporaries == temporaries &&
         plan_of<E>.pattern == last;
}

}  // namespace

#define PLANS(kernels, temporaries, last, ...) \
  STATIC_REQUIRE(plans<decltype(__VA_ARGS__)>(kernels, temporaries, pattern::last))

TEST_CASE("plan: the fusion table") {
  const tensor<float, 2> x, y, w;
  const tensor<float, 1> b;
  PLANS(1, 0, elementwise_chain, relu(exp(x) * y) + 1);
  PLANS(1, 0, elementwise_chain, silu(x) * y);
  PLANS(1, 0, elementwise_chain, transpose(x) + y);
  PLANS(1, 0, matmul_epilogue, gelu(matmul(x, transpose(w)) + b) * b + y);
  PLANS(1, 0, reduce_epilogue, sqrt(sum<0>(square(x - y)) / 3));
  PLANS(1, 0, row_chain, x * rsqrt(mean<-1>(x * x, keepdims) + 1e-5) * b);
  PLANS(2, 1, matmul_epilogue, matmul(relu(matmul(x, w) + b), w) + b);
  PLANS(1, 0, matmul_epilogue, silu(linear(x, w)) * linear(x, y));
  PLANS(2, 1, elementwise_chain, x / sum(x));
}

TEST_CASE("plan: views count for no kernel") {
  const tensor<float, 2> x;
  const tensor<float, 1> b;
  PLANS(0, 0, none, x);
  PLANS(0, 0, none, transpose(x));
  PLANS(0, 0, none, reshape(transpose(x), -1));
  PLANS(1, 0, elementwise_chain, slice(flip<0>(exp(x) + b), range(1, none), newaxis));
  PLANS(1, 0, elementwise_chain, flatten(x * 2) + 1);
  PLANS(1, 0, matmul_epilogue, transpose(matmul(x, x)) + 1);
  PLANS(1, 0, matmul_epilogue, reshape(relu(matmul(x, x)), 2, 3, 4));
  PLANS(1, 0, reduce_epilogue, unsqueeze<0>(sum<1>(transpose(x))));
}

TEST_CASE("plan: any formula over rows is one kernel") {
  const tensor<float, 3> x, y;
  const auto weights = [&] { return exp(x * 0.5 + y - max<-1>(x * 0.5 + y, keepdims)); };
  PLANS(1, 0, row_chain, weights() / sum<-1>(weights(), keepdims));
  PLANS(1, 0, row_chain, (x - mean<-1>(x, keepdims)) / stddev<-1>(x, keepdims));
  PLANS(1, 0, row_chain, (x - min<1, 2>(x, keepdims)) / max<1, 2>(x, keepdims));
  PLANS(1, 0, row_chain, x - logsumexp<-1>(x, keepdims));
  STATIC_REQUIRE(plan_of<decltype(sum<-1>(x * y) / sqrt(sum<-1>(x * x)))>.kernels == 1);
}

TEST_CASE("plan: a value is stored where fusing would repeat it") {
  const tensor<float, 2> x;
  const tensor<float, 1> b;
  PLANS(2, 1, elementwise_chain, x - mean<0>(x));
  PLANS(2, 1, elementwise_chain, x * exp(b));
  PLANS(1, 0, elementwise_chain, x * (b + 1));
  PLANS(2, 1, matmul_epilogue, matmul(x + 1, x));
}

TEST_CASE("plan: formulas at the limit on nodes are planned, in steps that grow as the nodes do") {
  const tensor<float, 2> x;
  const dense_layer layer;
  const norm_layer norm;
  PLANS(102, 101, matmul_epilogue, repeated<102>(layer, x));
  PLANS(1, 0, row_chain, repeated<9>(norm, x));
  PLANS(1, 0, row_chain, repeated<24>(norm, x));
  using half = detail::planned_for<decltype(repeated<12>(norm, x))>;
  using most = detail::planned_for<decltype(repeated<24>(norm, x))>;
  STATIC_REQUIRE(most::node_count > 500);
  STATIC_REQUIRE(most::counts.steps <= 2 * half::counts.steps);
}

TEST_CASE("plan: a name is one step, so 100 nested lets take two steps each") {
  using lets = detail::planned_for<decltype(repeated<100>(squaring{}, tensor<float, 2>()))>;
  STATIC_REQUIRE(lets::counts.steps == 2 * 100 + 1);
}

TEST_CASE("plan: passes join the kernel that reads their results in step") {
  const tensor<float, 2> x, y;
  const tensor<float, 1> b;
  PLANS(1, 0, reduce_epilogue, argmin<1>(sum<-1>(square(slice(x, all, newaxis) - y))));
  PLANS(1, 0, reduce_epilogue, mean(logsumexp<-1>(linear(x, y))));
  PLANS(1, 0, row_chain, softmax(matmul(x, y)));
  PLANS(1, 0, matmul_epilogue, matmul(1.5 * x, b));
  PLANS(1, 0, matmul_epilogue, linear(rms_norm(x, b, 1e-5), std::declval<shaped<float, 8, dyn>>()));
  PLANS(2, 1, matmul_epilogue, linear(x + 1, std::declval<shaped<float, 800, dyn>>()));
  PLANS(2, 1, reduce_epilogue, sum<1>(flip<0>(matmul(x, y))));
  PLANS(2, 1, reduce_epilogue, sum<1>(sort(x)));
}

TEST_CASE("plan: outputs share a kernel if they loop over as many axes") {
  const tensor<float, 2> x;
  const tensor<float, 1> b;
  PLANS(1, 0, elementwise_chain, std::tuple{x + 1, x * x});
  PLANS(1, 0, reduce_epilogue, std::tuple{min<0>(x), argmin<0>(x)});
  PLANS(1, 0, row_chain, std::tuple{softmax(x), sum<0>(x)});
  PLANS(2, 0, elementwise_chain, std::tuple{x + 1, b + 1});
}

TEST_CASE("plan: ordering takes an epilogue") {
  const tensor<float, 2> x;
  PLANS(1, 0, scan_epilogue, cumsum<0>(x) / 2);
  PLANS(1, 0, sort_epilogue, sort<1>(x) + x);
}

TEST_CASE("plan: const and references are ignored") {
  using E = decltype(tensor<float, 2>() + 1);
  STATIC_REQUIRE(plans<const E&>(1, 0, pattern::elementwise_chain));
  STATIC_REQUIRE(plans<E&&>(1, 0, pattern::elementwise_chain));
}
