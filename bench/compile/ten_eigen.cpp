// ten_weft.cpp, on Eigen Tensor with its thread pool.
#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

using matrix = Eigen::Tensor<float, 2, Eigen::RowMajor>;
using vector = Eigen::Tensor<float, 1, Eigen::RowMajor>;
using axis = Eigen::array<Eigen::Index, 1>;
using pair = Eigen::array<Eigen::Index, 2>;
using contracted = Eigen::array<Eigen::IndexPair<Eigen::Index>, 1>;

void ten(const Eigen::ThreadPoolDevice& d, matrix* y, vector* r, const matrix& a, const matrix& b,
         const matrix& c, const vector& v) {
  const Eigen::Index m = a.dimension(0);
  const Eigen::Index n = a.dimension(1);
  y[0].device(d) = a * b + c;
  y[1].device(d) = a.exp() * b;
  y[2].device(d) = (a + b).tanh() * 0.5F;
  y[3].device(d) = a + v.reshape(pair{1, n}).broadcast(pair{m, 1});
  y[4].device(d) = a + b.shuffle(pair{1, 0});
  r[0].device(d) = (a - b).square().sum(axis{1});
  r[1].device(d) = a.abs().maximum(axis{0});
  y[5].device(d) = a / a.sum(axis{1}).eval().reshape(pair{m, 1}).broadcast(pair{1, n});
  y[6].device(d) = a.contract(b, contracted{{{1, 0}}});
  y[7].device(d) =
      (a.contract(b, contracted{{{1, 1}}}) + v.reshape(pair{1, n}).broadcast(pair{m, 1}))
          .cwiseMax(0.0F);
}
