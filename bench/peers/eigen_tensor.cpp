// Eigen's Tensor module on its thread pool. With one thread, that runs work on the caller.
#define EIGEN_USE_THREADS
#include <memory>

#include <unsupported/Eigen/CXX11/Tensor>

#include "support.hpp"

namespace bench {
namespace {

template <class... Sizes>
auto input(const float* data, Sizes... sizes) {
  return Eigen::TensorMap<const Eigen::Tensor<float, sizeof...(Sizes), Eigen::RowMajor>,
                          Eigen::Aligned>(data, sizes...);
}

template <class... Sizes>
auto output(float* data, Sizes... sizes) {
  return Eigen::TensorMap<Eigen::Tensor<float, sizeof...(Sizes), Eigen::RowMajor>, Eigen::Aligned>(
      data, sizes...);
}

using device = Eigen::ThreadPoolDevice;
// Sizes and axes that the compiler knows open Eigen's faster paths.
using one = Eigen::type2index<1>;
template <index Axis>
using along = Eigen::IndexList<Eigen::type2index<Axis>>;

template <class F>
entries on_pool(const job& j, F f) {
  const auto pool = std::make_shared<Eigen::ThreadPool>(j.threads);
  return {repeat("Eigen Tensor", [j, f, pool, d = device(pool.get(), j.threads)] { f(j, d); })};
}

void add_row(const job& j, const device& d) {
  const auto [m, n] = j.shape<2>();
  Eigen::IndexList<index, one> times;
  times.set(0, m);
  output(j.out(), m, n).device(d) =
      input(j.in(0), m, n) + input(j.in(1), index{1}, n).broadcast(times);
}

void add_column(const job& j, const device& d) {
  const auto [m, n] = j.shape<2>();
  Eigen::IndexList<one, index> times;
  times.set(1, n);
  output(j.out(), m, n).device(d) =
      input(j.in(0), m, n) + input(j.in(1), m, index{1}).broadcast(times);
}

void add_transposed(const job& j, const device& d) {
  const auto [m, n] = j.shape<2>();
  output(j.out(), m, n).device(d) =
      input(j.in(0), m, n) + input(j.in(1), n, m).shuffle(Eigen::array<int, 2>{1, 0});
}

void channels_last(const job& j, const device& d) {
  const auto [n, c, h, w] = j.shape<4>();
  output(j.out(), n, h, w, c).device(d) =
      input(j.in(0), n, c, h, w).shuffle(Eigen::array<int, 4>{0, 2, 3, 1});
}

void reduce(const job& j, const device& d) {
  const auto [outer, length, inner] = j.around_axis();
  const auto sum = [&](auto y, auto axis, auto... sizes) {
    y.device(d) = (input(j.in(0), sizes...) - input(j.in(1), sizes...)).square().sum(axis);
  };
  if (outer == 1 && inner == 1) {
    sum(output(j.out()), along<0>(), length);
  } else if (outer == 1) {
    sum(output(j.out(), inner), along<0>(), length, inner);
  } else if (inner == 1) {
    sum(output(j.out(), outer), along<1>(), outer, length);
  } else {
    sum(output(j.out(), outer, inner), along<1>(), outer, length, inner);
  }
}

entries prepare(const job& j) {
  switch (j.kind) {
    case op::add_row: return on_pool(j, add_row);
    case op::add_column: return on_pool(j, add_column);
    case op::add_transposed: return on_pool(j, add_transposed);
    case op::channels_last: return on_pool(j, channels_last);
    case op::reduce: return on_pool(j, reduce);
    default: return {};
  }
}

}  // namespace

BENCH_EXPORT const peer bench_peer{[] { return std::string(); }, prepare};

}  // namespace bench
