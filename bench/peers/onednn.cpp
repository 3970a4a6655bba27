// oneDNN's primitives, made before the timing starts.
#include "onednn.hpp"

#include <omp.h>

namespace bench {
namespace {

constexpr int post_op_operand(int i) { return DNNL_ARG_ATTR_MULTIPLE_POST_OP(i) | DNNL_ARG_SRC_1; }

/// An eltwise primitive with a binary post-op falls back to reference code. A binary primitive
/// fuses both, so the chain starts from max(a, a).
entries gated(const job& j, algorithm function) {
  const auto x = floats({j.count()}, tag::a);
  const memory a(x, cpu(), j.inputs[0]);
  dnnl::post_ops ops;
  ops.append_eltwise(function, 1, 0);
  ops.append_binary(algorithm::binary_mul, x);
  return execute(dnnl::binary({cpu(), algorithm::binary_max, x, x, x, followed_by(ops)}),
                 {{DNNL_ARG_SRC_0, a},
                  {DNNL_ARG_SRC_1, a},
                  {post_op_operand(1), {x, cpu(), j.inputs[1]}},
                  {DNNL_ARG_DST, {x, cpu(), j.output}}});
}

entries normalise(const job& j) {
  using flag = dnnl::normalization_flags;
  const auto x = floats({j.sizes[0], j.sizes[1]}, tag::ab);
  const auto row = floats({j.sizes[1]}, tag::a);
  arguments args{{DNNL_ARG_SRC, {x, cpu(), j.inputs[0]}}, {DNNL_ARG_DST, {x, cpu(), j.output}}};
  if (j.kind == op::softmax) {
    return execute(dnnl::softmax_forward({cpu(), inference, algorithm::softmax_accurate, x, x, 1}),
                   args);
  }
  flag flags = flag::use_scale;
  args[DNNL_ARG_SCALE] = {row, cpu(), j.inputs[1]};
  if (j.kind == op::layer_norm) {
    flags |= flag::use_shift;
    args[DNNL_ARG_SHIFT] = {row, cpu(), j.inputs[2]};
  } else {
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 309
    flags |= flag::rms_norm;
#else
    return {};
#endif
  }
  return execute(dnnl::layer_normalization_forward({cpu(), inference, x, x, norm_epsilon, flags}),
                 args);
}

entries product(const job& j) {
  if (j.is_double) return {};  // oneDNN has no double product on CPUs
  const index batch = j.sizes[0];
  const index m = j.sizes[1];
  const index k = j.sizes[2];
  const index n = j.sizes[3];
  const auto matrix = [&](index rows, index cols, bool transposed) {
    return batch == 1 ? floats({rows, cols}, transposed ? tag::ba : tag::ab)
                      : floats({batch, rows, cols}, transposed ? tag::acb : tag::abc);
  };
  const auto a = matrix(m, k, j.a_transposed);
  const auto b = matrix(k, n, j.b_transposed);
  const auto y = matrix(m, n, false);
  arguments args{{DNNL_ARG_SRC, {a, cpu(), j.inputs[0]}},
                 {DNNL_ARG_WEIGHTS, {b, cpu(), j.inputs[1]}},
                 {DNNL_ARG_DST, {y, cpu(), j.output}}};
  memory::desc bias;
  dnnl::post_ops ops;
  if (j.kind == op::product_epilogue) {
    bias = matrix(1, n, false);
    ops.append_eltwise(algorithm::eltwise_gelu_erf, 0, 0);
    ops.append_binary(algorithm::binary_add, y);
    args[DNNL_ARG_BIAS] = {bias, cpu(), j.inputs[2]};
    args[post_op_operand(1)] = {y, cpu(), j.inputs[3]};
  }
  const dnnl::matmul::primitive_desc plan(cpu(), a, j.packed ? floats({k, n}, tag::any) : b, bias,
                                          y, followed_by(ops));
  if (j.packed) args[DNNL_ARG_WEIGHTS] = reordered(args[DNNL_ARG_WEIGHTS], plan.weights_desc());
  entries ways = execute(dnnl::matmul(plan), args);
  if (batch == 1 && j.kind != op::product_epilogue) {
    ways.push_back(repeat("oneDNN sgemm", [j, m, k, n] {
      dnnl::sgemm(j.a_transposed ? 'T' : 'N', j.b_transposed ? 'T' : 'N', m, n, k, 1, j.in(0),
                  j.a_transposed ? m : k, j.in(1), j.b_transposed ? k : n, 0, j.out(), n);
    }));
  }
  return ways;
}

entries prepare(const job& j) {
  omp_set_num_threads(j.threads);
  switch (j.kind) {
    case op::exp: return gated(j, algorithm::eltwise_exp);
    case op::tanh: return gated(j, algorithm::eltwise_tanh);
    case op::silu: return gated(j, algorithm::eltwise_swish);
    case op::softmax:
    case op::rms_norm:
    case op::layer_norm: return normalise(j);
    case op::product:
    case op::product_epilogue: return product(j);
    case op::linear: return j.stored == weights::full ? product(j) : narrow_linear(j);
    case op::convolution: return convolution(j);
    case op::attention: return attention(j);
    default: return {};
  }
}

std::string version() {
  return dotted(dnnl::version()->major, dnnl::version()->minor, dnnl::version()->patch);
}

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
