// xtensor, with xsimd and OpenMP switched on.
#include "support.hpp"

#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_OPENMP
#define XTENSOR_OPENMP_TRESHOLD bench::least_parallel_count

#include <omp.h>
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>

namespace bench {
namespace {

template <class T, class... Sizes>
auto borrow(T* data, Sizes... sizes) {
  return xt::adapt(std::move(data), static_cast<std::size_t>((sizes * ...)), xt::no_ownership(),
                   std::array{static_cast<std::size_t>(sizes)...});
}

template <class F, class Y, class... Xs>
entries assign(F f, Y y, Xs... xs) {
  return {repeat("xtensor", [=]() mutable { xt::noalias(y) = f(xs...); })};
}

template <class F>
entries gated(const job& j, F f) {
  const index n = j.count();
  return assign([f](auto& a, auto& b) { return f(a) * b; }, borrow(j.out(), n), borrow(j.in(0), n),
                borrow(j.in(1), n));
}

template <class F, class B>
entries add(const job& j, F f, B b) {
  const auto [m, n] = j.shape<2>();
  return assign(f, borrow(j.out(), m, n), borrow(j.in(0), m, n), b);
}

/// Either of xtensor's strategies may win: `immediate` is quicker, but stores the squares first.
entries reduce(const job& j) {
  const auto [outer, length, inner] = j.around_axis();
  const auto y = borrow(j.out(), outer, inner);
  const auto a = borrow(j.in(0), outer, length, inner);
  const auto b = borrow(j.in(1), outer, length, inner);
  const auto with = [&](auto strategy) {
    return assign(
        [strategy](auto& p, auto& q) { return xt::sum<float>(xt::square(p - q), {1}, strategy); },
        y, a, b)[0];
  };
  return {with(xt::evaluation_strategy::lazy), with(xt::evaluation_strategy::immediate)};
}

entries prepare(const job& j) {
  omp_set_num_threads(j.threads);
  const auto plus = [](auto& a, auto& b) { return a + b; };
  const auto flat = [&](std::size_t i) { return borrow(j.in(i), j.count()); };
  switch (j.kind) {
    case op::arithmetic:
      return assign([](auto& a, auto& b, auto& c, auto& d, auto& e) { return a * b + c * d - e; },
                    borrow(j.out(), j.count()), flat(0), flat(1), flat(2), flat(3), flat(4));
    case op::exp: return gated(j, [](auto& x) { return xt::exp(x); });
    case op::tanh: return gated(j, [](auto& x) { return xt::tanh(x); });
    case op::erf: return gated(j, [](auto& x) { return xt::erf(x); });
    case op::silu: return gated(j, [](auto& x) { return x / (1.0F + xt::exp(-x)); });
    case op::add_row: return add(j, plus, borrow(j.in(1), j.sizes[1]));
    case op::add_column: return add(j, plus, borrow(j.in(1), j.sizes[0], index{1}));
    case op::add_transposed:
      return add(
          j, [](auto& a, auto& b) { return a + xt::transpose(b); },
          borrow(j.in(1), j.sizes[1], j.sizes[0]));
    case op::channels_last: {
      const auto [n, c, h, w] = j.shape<4>();
      return assign(
          [](auto& a) {
            return xt::transpose(a, {0, 2, 3, 1});
          },
          borrow(j.out(), n, h, w, c), borrow(j.in(0), n, c, h, w));
    }
    case op::reduce: return reduce(j);
    default: return {};
  }
}

std::string version() {
  return dotted(XTENSOR_VERSION_MAJOR, XTENSOR_VERSION_MINOR, XTENSOR_VERSION_PATCH);
}

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
