// PyTorch's attention, through its C++ library. It has no form that takes an output.
#include <cstring>
#include <memory>

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/api/include/torch/version.h>

#include "support.hpp"

namespace bench {
namespace {

entries prepare(const job& j) {
  if (j.kind != op::attention) return {};
  at::set_num_threads(j.threads);
  const auto operand = [&](std::size_t input, index length) {
    return at::from_blob(j.inputs.at(input), {1, j.sizes[0], length, j.sizes[3]});
  };
  const auto result = std::make_shared<at::Tensor>();
  return {repeat(
      "PyTorch",
      [result, q = operand(0, j.sizes[1]), k = operand(1, j.sizes[2]), v = operand(2, j.sizes[2]),
       causal = j.causal] {
        const c10::InferenceMode inference;
        *result = at::scaled_dot_product_attention(q, k, v, {}, 0, causal);
      },
      [result, j] { std::memcpy(j.output, result->contiguous().data_ptr(), result->nbytes()); })};
}

std::string version() { return TORCH_VERSION; }

}  // namespace

BENCH_EXPORT const peer bench_peer{version, prepare};

}  // namespace bench
