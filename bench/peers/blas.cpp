// Products through CBLAS. This is built once for MKL and once for OpenBLAS.
#include <cmath>

#ifdef BENCH_MKL
#include <mkl.h>
#else
#include <cblas.h>
#endif

#include "support.hpp"

namespace bench {
namespace {

#ifdef BENCH_MKL
constexpr const char* name = "MKL";
void set_threads(int threads) { mkl_set_num_threads(threads); }
std::string version() {
  MKLVersion v;
  mkl_get_version(&v);
  return std::to_string(v.MajorVersion) + "." + std::to_string(v.UpdateVersion);
}
#else
constexpr const char* name = "OpenBLAS";
void set_threads(int threads) { openblas_set_num_threads(threads); }
std::string version() {
  const std::string text = OPENBLAS_VERSION;
  const std::size_t start = text.find_first_of("0123456789");
  return text.substr(start, text.find(' ', start) - start) + " (" + openblas_get_corename() +
         " kernels)";
}
#endif

/// Multiplies the `i`th pair of matrices of the batch.
void multiply(const job& j, index i) {
  const auto m = static_cast<int>(j.sizes[1]);
  const auto k = static_cast<int>(j.sizes[2]);
  const auto n = static_cast<int>(j.sizes[3]);
  const auto call = [&]<class T>(auto gemm, T one) {
    gemm(CblasRowMajor, j.a_transposed ? CblasTrans : CblasNoTrans,
         j.b_transposed ? CblasTrans : CblasNoTrans, m, n, k, one, j.in<T>(0) + i * m * k,
         j.a_transposed ? m : k, j.in<T>(1) + i * k * n, j.b_transposed ? k : n, T{0},
         j.out<T>() + i * m * n, n);
  };
  if (j.is_double) {
    call(cblas_dgemm, 1.0);
  } else if (m == 1 && j.b_transposed) {
    cblas_sgemv(CblasRowMajor, CblasNoTrans, n, k, 1, j.in(1) + i * k * n, k, j.in(0) + i * k, 1, 0,
                j.out() + i * n, 1);
  } else {
    call(cblas_sgemm, 1.0F);
  }
}

/// `std::erf` would keep the loop scalar. This is Abramowitz and Stegun's 7.1.28, good to 3e-7.
inline float gelu(float x) {
  const float t = std::fabs(x) * 0.70710678F;
  float p = 0.0000430638F * t + 0.0002765672F;
  p = (((p * t + 0.0001520143F) * t + 0.0092705272F) * t + 0.0422820123F) * t + 0.0705230784F;
  p = 1 / (p * t + 1);
  for (int i = 0; i < 4; ++i) p *= p;
  return 0.5F * (x + std::fabs(x) * (1 - p));
}

void finish_row(index n, const float* bias, const float* residual, float* __restrict y) {
  for (index i = 0; i < n; ++i) y[i] = gelu(y[i] + bias[i]) + residual[i];
}

entries prepare(const job& j) {
  if (j.kind != op::product && j.kind != op::product_epilogue && j.kind != op::linear) return {};
  const index batch = j.sizes[0];
  // Small matrices are better given a thread each.
  set_threads(batch > 1 ? 1 : j.threads);
  if (j.kind == op::product_epilogue) {
    return {repeat(std::string(name) + " + loop", [j, n = j.sizes[3]] {
      multiply(j, 0);
      split(j.threads, j.sizes[1], 1, [&](index first, index count) {
        for (index i = first; i < first + count; ++i)
          finish_row(n, j.in(2), j.in(3) + i * n, j.out() + i * n);
      });
    })};
  }
  return {repeat(name, [j, batch] {
    split(batch > 1 ? j.threads : 1, batch, 1, [&](index first, index count) {
      for (index i = first; i < first + count; ++i) multiply(j, i);
    });
  })};
}

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
