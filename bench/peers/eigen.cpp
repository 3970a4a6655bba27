// Eigen's arrays and matrices. Arrays have no threads of their own, so OpenMP splits them.
#include <memory>

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "support.hpp"

namespace bench {
namespace {

using input = Eigen::Map<const Eigen::ArrayXf, Eigen::Aligned64>;
using output = Eigen::Map<Eigen::ArrayXf, Eigen::Aligned64>;

entries arithmetic(const job& j) {
  return {repeat("Eigen", [a = j.in(0), b = j.in(1), c = j.in(2), d = j.in(3), e = j.in(4),
                           y = j.out(), threads = j.threads, count = j.count()] {
    split_elements(threads, count, [&](index i, index n) {
      output(y + i, n) =
          input(a + i, n) * input(b + i, n) + input(c + i, n) * input(d + i, n) - input(e + i, n);
    });
  })};
}

entries arithmetic_owning(const job& j) {
  const auto t = std::make_shared<std::array<Eigen::ArrayXf, 6>>();
  for (std::size_t i = 0; i < 5; ++i) (*t)[i] = input(j.in(i), j.count());
  return {repeat(
      "Eigen",
      [t] {
        auto& [a, b, c, d, e, y] = *t;
        y = a * b + c * d - e;
      },
      [t, j] { output(j.out(), j.count()) = t->back(); })};
}

template <class F>
entries gated(const job& j, F f) {
  return {repeat("Eigen", [j, f, count = j.count()] {
    split_elements(j.threads, count, [&](index i, index n) {
      output(j.out() + i, n) = f(input(j.in(0) + i, n)) * input(j.in(1) + i, n);
    });
  })};
}

/// Runs on one thread; Eigen Tensor has the threaded form.
entries reduce(const job& j) {
  return {repeat("Eigen", [j, parts = j.around_axis()] {
    using columns = Eigen::Map<const Eigen::ArrayXXf>;
    const auto [outer, length, inner] = parts;
    const auto squares = [&](index at, index rows, index cols) {
      return (columns(j.in(0) + at, rows, cols) - columns(j.in(1) + at, rows, cols)).square();
    };
    if (inner == 1) {
      output(j.out(), outer) = squares(0, length, outer).colwise().sum().transpose();
      return;
    }
    for (index i = 0; i < outer; ++i) {
      Eigen::Map<Eigen::ArrayXf>(j.out() + i * inner, inner) =
          squares(i * length * inner, inner, length).rowwise().sum();
    }
  })};
}

template <class T, int LayoutA, int LayoutB>
void multiply(const job& j, index i) {
  using Eigen::Dynamic;
  const auto [batch, m, k, n] = j.shape<4>();
  const Eigen::Map<const Eigen::Matrix<T, Dynamic, Dynamic, LayoutA>> a(j.in<T>(0) + i * m * k, m,
                                                                        k);
  const Eigen::Map<const Eigen::Matrix<T, Dynamic, Dynamic, LayoutB>> b(j.in<T>(1) + i * k * n, k,
                                                                        n);
  Eigen::Map<Eigen::Matrix<T, Dynamic, Dynamic, Eigen::RowMajor>>(j.out<T>() + i * m * n, m, n)
      .noalias() = a * b;
}

template <class T>
entries product(const job& j) {
  constexpr int plain = Eigen::RowMajor;
  constexpr int transposed = Eigen::ColMajor;
  const auto one =
      j.a_transposed
          ? (j.b_transposed ? multiply<T, transposed, transposed> : multiply<T, transposed, plain>)
          : (j.b_transposed ? multiply<T, plain, transposed> : multiply<T, plain, plain>);
  const index batch = j.sizes[0];
  Eigen::setNbThreads(batch > 1 ? 1 : j.threads);
  return {repeat("Eigen", [j, one, batch] {
    split(batch > 1 ? j.threads : 1, batch, 1, [&](index first, index count) {
      for (index i = first; i < first + count; ++i) one(j, i);
    });
  })};
}

template <int N>
entries fixed_product(const job& j) {
  using matrices = std::array<Eigen::Matrix<float, N, N, Eigen::RowMajor>, fixed_count>;
  const auto t = std::make_shared<std::array<matrices, 4>>();
  for (std::size_t operand = 0; operand < 3; ++operand) {
    const float* source = j.in(operand);
    for (auto& x : (*t)[operand])
      std::copy_n(std::exchange(source, source + N * N), N * N, x.data());
  }
  const auto deliver = [t, j] {
    float* out = j.out();
    for (const auto& y : t->back()) out = std::copy_n(y.data(), N * N, out);
  };
  Eigen::setNbThreads(1);
  return {repeat(
              "Eigen",
              [t] {
                auto& [a, b, c, y] = *t;
                for (std::size_t i = 0; i < y.size(); ++i) y[i].noalias() = a[i] * b[i] + c[i];
              },
              deliver),
          repeat(
              "Eigen lazyProduct",
              [t] {
                auto& [a, b, c, y] = *t;
                for (std::size_t i = 0; i < y.size(); ++i)
                  y[i].noalias() = a[i].lazyProduct(b[i]) + c[i];
              },
              deliver)};
}

entries prepare(const job& j) {
  switch (j.kind) {
    case op::arithmetic: return arithmetic(j);
    case op::arithmetic_owning: return arithmetic_owning(j);
    case op::exp: return gated(j, [](const input& x) { return x.exp(); });
    case op::tanh: return gated(j, [](const input& x) { return x.tanh(); });
    case op::erf: return gated(j, [](const input& x) { return x.erf(); });
    case op::silu: return gated(j, [](const input& x) { return x * x.logistic(); });
    case op::reduce: return reduce(j);
    case op::product: return j.is_double ? product<double>(j) : product<float>(j);
    case op::fixed_product:
      switch (j.sizes[1]) {
        case 3: return fixed_product<3>(j);
        case 4: return fixed_product<4>(j);
        case 8: return fixed_product<8>(j);
        default: return fixed_product<16>(j);
      }
    default: return {};
  }
}

std::string version() {
#ifdef EIGEN_VERSION_STRING
  return EIGEN_VERSION_STRING;
#else
  return dotted(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
#endif
}

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
