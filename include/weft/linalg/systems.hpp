// Solving square systems.
#pragma once

#include <tuple>

#include <weft/arrays/diagonals.hpp>
#include <weft/eager/summed_to.hpp>
#include <weft/linalg/batch.hpp>
#include <weft/linalg/closed_forms.hpp>

namespace weft {
namespace linalg {

struct triangular_options {
  bool lower = false;          ///< Which triangle is read. The other one is ignored.
  bool unit_diagonal = false;  ///< Takes the diagonal for ones, without reading it.
};

}  // namespace linalg

namespace detail {
inline namespace WEFT_ISA {

/// The two sides of `a x = b`, column by column, with their batches broadcast. A `b` of rank 1 is
/// one column.
template <class A, class B>
struct linear_system {
  using T = library_element_t<element_t<A>, element_t<B>>;
  static constexpr std::size_t rank = A::rank > B::rank ? A::rank : B::rank;
  static_assert(A::rank >= 2 && B::rank >= 1,
                "weft::linalg: this takes matrices, and then vectors or matrices");

  matrix_batch batch;
  index_t columns;
  tensor<T, rank> left, right;

  /// One matrix is not repeated for a batch of `b`, whose columns it then serves together.
  linear_system(std::string_view operation, const A& a, const B& b, const eval_options& options,
                bool shares)
      : batch(operation, whole_shape(operation, a, b), options),
        columns(B::rank == 1 ? 1 : b.extent(-1)) {
    const auto shape = whole_shape(operation, a, b);
    auto own = shape;
    if (shares && batch.count() > 1 && count_of(a.shape().data(), A::rank - 2) == 1) {
      columns *= batch.count();
      std::fill_n(own.begin(), rank - 2, 1);
      batch = {operation, shape_t<2>{batch.rows, batch.cols}, options};
    }
    batch.check_fits(greater(batch.rows, batch.cols), columns);
    left = by_columns<T>(weft::broadcast_to(a, own), options);
    if constexpr (B::rank == 1) {
      right = unset<T>(operation, batch_of<rank - 2>(shape, 1, batch.rows));
      if constexpr (check_no_gradient<B>()) weft::eval_into(right, b, options);
    } else {
      right = by_columns<T>(
          weft::broadcast_to(b, batch_of<rank - 2>(shape, batch.rows, b.extent(-1))), options);
    }
  }

  /// `x`, which is laid out as `right` is, in the form that `b` had.
  template <class X>
  static auto result(const X& x, const eval_options& options) {
    if constexpr (B::rank == 1) {
      return tensor<T, rank - 1>(weft::squeeze<-2>(x));
    } else {
      return by_columns<T>(x, options);
    }
  }

 private:
  static shape_t<rank> whole_shape(std::string_view operation, const A& a, const B& b) {
    if (b.extent(B::rank == 1 ? 0 : -2) != a.extent(-2)) {
      fail<shape_error>(operation, {"the rows of ", a.shape(), " and of ", b.shape(), " differ"});
    }
    constexpr std::size_t others = B::rank > 2 ? B::rank - 2 : 0;
    return broadcast_shapes<rank>(operation, a.shape(), batch_of<others>(b.shape(), 1, 1));
  }
};

template <class T>
void solve_each(const matrix_batch& batch, T* left, T* right, index_t columns) {
  const index_t n = batch.rows;
  for_each_matrix(batch, "is singular", [&] {
    return [=, pivots = lapack::work<int>(n)](index_t i) mutable {
      T* const a = left + i * n * n;
      T* const b = right + i * n * columns;
      const auto by_inverse = [&]<class U, int N>(const small_matrix<U, N>& matrix) {
        const auto inverse = matrix.inverse();
        for (U* x = b; x != b + N * columns; x += N) {
          double sums[N] = {};
          WEFT_UNROLL
          for (int k = 0; k < N * N; ++k) sums[k % N] += inverse[k] * x[k / N];
          for (int k = 0; k < N; ++k) x[k] = static_cast<U>(sums[k]);
        }
      };
      return try_closed_form(a, n, by_inverse) ||
             (lapack::call<T>(lapack::getrf, n, n, a, n, pivots.data()) == 0 &&
              lapack::call<T>(lapack::getrs, 'N', n, columns, a, n, pivots.data(), b, n) == 0);
    };
  });
}

/// A result of solving for `B`, as matrices.
template <class B, class X>
auto as_columns(const X& x) {
  if constexpr (B::rank == 1) {
    return weft::unsqueeze<-1>(x);
  } else {
    return weft::view(x);
  }
}

/// `-u x^T`, summed over the batch axes that `shape` broadcasts.
template <class T, std::size_t Rank, class X, std::size_t Own>
tensor_view<const T, Own> matrix_gradient(const tensor<T, Rank>& u, const X& x,
                                          const shape_t<Own>& shape) {
  const tensor<T, Rank> left = -weft::transpose<-2, -1>(u);
  const tensor<T, Rank> right = weft::transpose<-2, -1>(x);
  // For one matrix, the batch counts as more columns, so that no product is stored for each.
  auto sides = left.shape();
  if (count_of(shape.data(), Own - 2) == 1) {
    sides[Rank - 2] = count_of(sides.data(), Rank - 1);
    std::fill_n(sides.begin(), Rank - 2, 1);
  }
  return summed_to(tensor<T, Rank>(weft::matmul(weft::transpose<-2, -1>(weft::reshape(left, sides)),
                                                weft::reshape(right, sides))),
                   shape);
}

/// `solve(a, b)` as a variable. With `u = solve_transposed(a^T, seed)`, the gradient of `b` is `u`,
/// and that of `a` is `-u x^T` in the part of `a` that was read.
template <class A, class B, class Solve, class SolveTransposed, class ReadPart>
auto recorded_solution(const A& a, const B& b, Solve solve, SolveTransposed solve_transposed,
                       ReadPart read_part) {
  const auto backward = [=](const auto& seed, const auto& x, const auto& left, const auto& right) {
    const auto u = solve_transposed(weft::transpose<-2, -1>(left), as_columns<B>(seed));
    const auto of_right = summed_to(weft::reshape(u, x.shape()), right.shape());
    if constexpr (carries_gradient<A>) {
      return std::tuple{read_part(matrix_gradient(u, as_columns<B>(x), left.shape())), of_right};
    } else {
      return std::tuple{left, of_right};  // The first is not looked at.
    }
  };
  return recorder<A>::custom(solve, backward, a, b);
}

}  // namespace WEFT_ISA
}  // namespace detail

namespace linalg {
inline namespace WEFT_ISA {

/// The `x` for which `matmul(a, x)` is `b`. Only a `b` of rank 1 is a vector. Batches broadcast.
template <expression A, expression B>
auto solve(const A& a, const B& b, const eval_options& options = {}) {
  if constexpr (detail::carries_gradient<A> || detail::carries_gradient<B>) {
    return detail::recorded_solution(
        a, b, [options](const auto& m, const auto& y) { return linalg::solve(m, y, options); },
        [](const auto& m, const auto& y) { return linalg::solve(m, y); },
        [](const auto& m) { return m; });
  } else {
    detail::linear_system<A, B> system("linalg::solve", a, b, options, true);
    detail::solve_each(system.batch.square(), system.left.data(), system.right.data(),
                       system.columns);
    return system.result(system.right, options);
  }
}

/// As `solve`, from one triangle of `a`: by default the upper one.
template <expression A, expression B>
auto solve_triangular(const A& a, const B& b, triangular_options form = {},
                      const eval_options& options = {}) {
  if constexpr (detail::carries_gradient<A> || detail::carries_gradient<B>) {
    return detail::recorded_solution(
        a, b,
        [form, options](const auto& m, const auto& y) {
          return linalg::solve_triangular(m, y, form, options);
        },
        [form](const auto& m, const auto& y) {
          return linalg::solve_triangular(m, y, {!form.lower, form.unit_diagonal});
        },
        [form](const auto& m) {
          const index_t gap = form.unit_diagonal ? 1 : 0;
          return form.lower ? weft::tril(m, -gap) : weft::triu(m, gap);
        });
  } else {
    detail::linear_system<A, B> system("linalg::solve_triangular", a, b, options, true);
    using T = typename decltype(system)::T;
    const index_t n = system.batch.square().rows;
    detail::for_each_matrix(system.batch, "is singular", [&] {
      return [&](index_t i) {
        return detail::lapack::call<T>(detail::lapack::trtrs, form.lower ? 'L' : 'U', 'N',
                                       form.unit_diagonal ? 'U' : 'N', n, system.columns,
                                       system.left.data() + i * n * n, n,
                                       system.right.data() + i * n * system.columns, n) == 0;
      };
    });
    return system.result(system.right, options);
  }
}

}  // namespace WEFT_ISA
}  // namespace linalg
}  // namespace weft
